#pragma once

#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/sqlite/connection.h"

namespace dbsync::sqlite {

std::vector<Listing::Entry> ListTables(Connection& connection);
/// How the file stores text: UTF-8, UTF-16le or UTF-16be.
std::string EncodingOf(Connection& connection);

/// A table has `referrers` only while the connection enforces foreign keys.
std::vector<Table> DescribeTables(Connection& connection, const std::vector<TableName>& names);

/// All of the file's, with names as their tables spell them.
std::vector<ForeignKey> ListForeignKeys(Connection& connection);

}  // namespace dbsync::sqlite
