#pragma once

#include <set>
#include <string>

#include "transfer/drivers/mysql/connection.h"

namespace dbsync::mysql {

/// `Session::Lock`, for tables by their quoted names.
void LockTables(Connection& connection, const std::set<std::string>& tables, const std::string& part);

}  // namespace dbsync::mysql
