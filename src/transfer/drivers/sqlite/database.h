#pragma once

#include <memory>
#include <string>

#include "transfer/ports/database.h"

namespace dbsync::drivers::sqlite {

/// Equal for two paths of one file.
std::string IdentityOf(const std::string& path);

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access);

}  // namespace dbsync::drivers::sqlite
