#include "transfer/drivers/driver.h"

#include <fmt/format.h>

#include "core/error.h"
#include "transfer/drivers/mysql/database.h"
#include "transfer/drivers/odbc/database.h"
#include "transfer/drivers/postgres/database.h"
#include "transfer/drivers/sqlite/database.h"
#include "transfer/model/digest.h"

namespace dbsync {

void ExpectAffected(const Change& change, std::uint64_t affected) {
  if (affected == change.count) return;
  throw Error(
      affected < change.count ? ErrorKind::kTransient : ErrorKind::kData,
      fmt::format("a write to {} rows reached {}", change.count, affected),
      "Check that nothing else writes to the table, that no trigger skips rows, and that the key is unique there.");
}

RowBatch ReadAll(Session& session, const std::string& sql, const std::vector<Column>& columns) {
  RowBatch all;
  const auto reader = session.Read(sql, columns);
  for (RowBatch batch; reader->Next(batch);) all.Append(batch);
  return all;
}

TableName Database::WorkName(const TableName& table) const {
  return {table.schema, std::string(kWorkPrefix) + Signature(table.name).substr(0, 16)};
}

std::unique_ptr<Database> OpenDatabase(const Endpoint& endpoint, const Access& access) {
  switch (endpoint.engine) {
    case Engine::kPostgres:
      return postgres::Open(endpoint, access);
    case Engine::kMysql:
      return mysql::Open(endpoint, access);
    case Engine::kSqlite:
      return sqlite::Open(endpoint, access);
    case Engine::kOdbc:
      break;
  }
  return odbc::Open(endpoint, access);
}

}  // namespace dbsync
