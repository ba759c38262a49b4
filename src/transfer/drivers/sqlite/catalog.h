#pragma once

#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/sqlite/connection.h"

namespace dbsync::sqlite {

std::vector<Listing::Entry> ListTables(const TextQuery& query);
inline std::vector<Listing::Entry> ListTables(Connection& connection) {
  return ListTables(std::bind_front(&Connection::Run, &connection));
}

/// How the file stores text: UTF-8, UTF-16le or UTF-16be.
std::string EncodingOf(Connection& connection);

/// A table has `referrers` only while the connection enforces foreign keys.
std::vector<Table> DescribeTables(Connection& connection, const std::vector<TableName>& names);

/// All of the file's, with names as their tables spell them.
std::vector<ForeignKey> ListForeignKeys(const TextQuery& query);

/// Turns the connection's foreign keys on or off for a run that syncs `tables`. True if they are on.
bool EnforceKeysIfNeeded(const TextQuery& query, const std::vector<TableName>& tables, const ExpectedWrites& writes);

/// `definition` is the table's CREATE statement.
void AddChecksAndExpressions(Table& table, const std::string& definition);
/// Other tables refer to a full-text table's rows by their rowid, and to a spatial index's by its first column.
void AddVirtualKey(Table& table, const std::string& definition);

/// True while a transaction writes to a file that is not in WAL mode. It cannot commit beside a reader.
bool HasJournal(const TextQuery& query);

}  // namespace dbsync::sqlite
