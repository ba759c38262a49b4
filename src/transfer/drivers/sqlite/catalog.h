#pragma once

#include <vector>

#include "transfer/drivers/sqlite/connection.h"
#include "transfer/ports/session.h"

namespace dbsync::drivers::sqlite {

std::vector<Listing::Entry> ListTables(const TextQuery& query);

/// How the file stores text: UTF-8, UTF-16le or UTF-16be.
std::string EncodingOf(Connection& connection);

/// A table has `referrers` only while the connection enforces foreign keys.
std::vector<Table> DescribeTables(Connection& connection, const std::vector<TableName>& names);

/// All of the file's, with names as their tables spell them.
std::vector<ForeignKey> ListForeignKeys(const TextQuery& query);

/// Turns the connection's foreign keys on or off for this run. True if they are on.
bool EnforceKeysIfNeeded(const TextQuery& query, const LockRequest& request);

/// `definition` is the table's CREATE statement.
void AddChecksAndExpressions(Table& table, const std::string& definition);
/// Other tables refer to a full-text table's rows by their rowid, and to a spatial index's by its first column.
void AddVirtualKey(Table& table, const std::string& definition);

/// True while a transaction writes to a file that is not in WAL mode. It cannot commit beside a reader.
bool HasJournal(const TextQuery& query);

}  // namespace dbsync::drivers::sqlite
