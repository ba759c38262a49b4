#include "transfer/drivers/postgres/session.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "transfer/drivers/postgres/dialect.h"
#include "transfer/support/strings.h"
#include "transfer/values/digest.h"

namespace dbsync::postgres {
namespace {

// The tracker's counts by bucket must fit in work_mem.
constexpr const char* kBeginSnapshot = "begin isolation level repeatable read read only; set local work_mem = '64MB';";

}  // namespace

PostgresSession::PostgresSession(const Endpoint& endpoint, const Access& access, const Database& database,
                                 Catalog& catalog, const std::stop_token& stop)
    : access_(access),
      database_(database),
      dialect_(database.dialect()),
      catalog_(catalog),
      connection_(endpoint, stop) {}

std::unique_ptr<RowReader> PostgresSession::Read(const std::string& sql, const std::vector<Column>& columns) {
  return connection_.CopyOut(sql, columns.size());
}

std::vector<Column> PostgresSession::Describe(const std::string& sql) {
  return catalog_.Resolve(connection_.Fields(sql));
}

void PostgresSession::BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& /*queries*/) {
  // Locks come before the snapshot: to an older one, a table that was truncated or rewritten since looks empty.
  std::string locks;
  std::string reads = "select;";
  for (const TableName& table : tables) {
    if (catalog_.IsLockable(table)) {
      locks += fmt::format("lock table {} in access share mode;", dialect_.Name(table));
    } else {
      reads += fmt::format("select from {} limit 0;", dialect_.Name(table));
    }
  }
  connection_.Run(kBeginSnapshot + locks + reads);
}

bool PostgresSession::ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) {
  if (others.empty()) return true;
  // A hosted service may forbid the call, and inside a savepoint it is not allowed.
  if (!connection_.Run("select has_function_privilege('pg_export_snapshot()', 'execute')").at(0).Flag(0)) return false;
  const std::string snapshot = connection_.Run("select pg_export_snapshot()").at(0)[0];
  std::string sql = kBeginSnapshot + ("set transaction snapshot " + Enclose(snapshot, '\'') + ";");
  // A session that waited for a lock would wait behind someone who waits for this one.
  for (const TableName& table : tables) {
    if (catalog_.IsLockable(table))
      sql += fmt::format("lock table {} in access share mode nowait;", dialect_.Name(table));
  }
  try {
    for (Session* other : others) ConnectionOf(*other).Run(sql);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return false;  // It is so, or a balancer sent that session to another server.
  }
  return true;
}

void PostgresSession::EndSnapshot() { connection_.Run("rollback"); }

Cuts PostgresSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  Cuts cuts{.column = {.name = "ctid", .nullable = false}};
  // Older servers read the whole table for each range of pages.
  if (shares.empty() || connection_.version() < 14'00'00) return cuts;
  const std::int64_t pages = connection_
                                 .Run(fmt::format("select greatest(pg_relation_size({0}), (select "
                                                  "max(pg_relation_size(relid)) from pg_partition_tree({0})))"
                                                  " / current_setting('block_size')::int",
                                                  QuoteText(dialect_.Name(scope.table.name)) + "::regclass"))
                                 .at(0)
                                 .Number(0);
  for (const double share : shares)
    cuts.bounds.push_back(fmt::format("'({},0)'", std::llround(share * static_cast<double>(pages))));
  return cuts;
}

std::string PostgresSession::OpenWriters() {
  // A snapshot ends after the last transaction that has finished; `age` counts on to the last that has begun.
  return connection_
      .Run("select x + age((x % 4294967296)::text::xid) from txid_snapshot_xmax(txid_current_snapshot()) x")
      .at(0)[0];
}

bool PostgresSession::HaveEnded(const std::string& writers, const Scope& /*scope*/, const Column& /*cursor*/,
                                const std::string& /*window*/) {
  return connection_.Run("select txid_snapshot_xmin(txid_current_snapshot())").at(0).Number(0) >=
         ParseInteger(writers).value_or(0);
}

void PostgresSession::Lock(const std::vector<TableName>& tables, const std::string& part) {
  std::string sql;
  for (const TableName& table : std::set(tables.begin(), tables.end())) {
    const auto key = [&](const std::string& suffix) { return FastHash("dbsync " + dialect_.Name(table) + suffix) / 2; };
    if (!part.empty()) sql += fmt::format("select pg_advisory_lock_shared({});", key(""));
    sql += fmt::format("select pg_advisory_lock({});", key(part));
  }
  connection_.Run(sql);
}

}  // namespace dbsync::postgres
