#pragma once

#include <memory>

#include "transfer/ports/database.h"

namespace dbsync::drivers::odbc {

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access);

}  // namespace dbsync::drivers::odbc
