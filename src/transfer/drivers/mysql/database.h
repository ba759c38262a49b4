#pragma once

#include <memory>

#include "transfer/ports/database.h"

namespace dbsync::mysql {

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access);

}  // namespace dbsync::mysql
