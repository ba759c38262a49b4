#pragma once

#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/sqlite/connection.h"

namespace dbsync::sqlite {

std::vector<Listing::Entry> ListTables(Connection& connection);
std::vector<Table> DescribeTables(Connection& connection, const std::vector<TableName>& names);

/// All of the file's, with names as their tables spell them.
std::vector<ForeignKey> ListForeignKeys(Connection& connection);

}  // namespace dbsync::sqlite
