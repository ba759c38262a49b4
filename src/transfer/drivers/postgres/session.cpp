#include "transfer/drivers/postgres/session.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/strings.h"
#include "transfer/drivers/postgres/dialect.h"

namespace dbsync::postgres {
namespace {

constexpr std::string_view kSnapshot = "isolation level repeatable read read only";
// The detector's counts by bucket must fit in work_mem.
constexpr const char* kWorkMemory = "set local work_mem = '64MB';";

std::string LockToRead(const Dialect& dialect, const std::vector<TableName>& tables, std::string_view how) {
  const std::string names = Join(tables, ", ", [&](const TableName& table) { return dialect.Name(table); });
  return tables.empty() ? "" : fmt::format("lock table {} in access share mode {};", names, how);
}

}  // namespace

PostgresSession::PostgresSession(const Endpoint& endpoint, const Access& access, const Database& database,
                                 const Lister& lister, const std::stop_token& stop, std::chrono::seconds patience)
    : access_(access),
      database_(database),
      dialect_(database.dialect()),
      lister_(lister),
      connection_(endpoint, stop, patience),
      catalog_(connection_, dialect_, !access.is_dest),
      run_lock_(connection_, endpoint, stop),
      budget_(connection_) {}

std::unique_ptr<RowReader> PostgresSession::Read(const std::string& sql, const std::vector<Column>& columns) {
  has_read_ = true;
  return connection_.CopyOut(sql, columns.size());
}

TextRow PostgresSession::ReadOne(const std::string& sql) {
  has_read_ = true;
  return connection_.Run(sql).at(0);
}

std::vector<Column> PostgresSession::Describe(const std::string& sql) { return catalog_.Describe(sql); }

bool PostgresSession::HasParent(const std::vector<TableName>& tables) const {
  return std::ranges::any_of(tables, [&](const TableName& table) { return lister_.FactsOf(table).is_parent; });
}

void PostgresSession::ReserveLocks(const std::vector<TableName>& tables, std::int64_t more) {
  constexpr std::size_t kFewTables = 50;
  if (tables.size() > kFewTables || HasParent(tables)) budget_.Reserve(tables, more);
}

void PostgresSession::BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) {
  std::vector<TableName> all = tables;
  std::set<TableName> named(tables.begin(), tables.end());
  for (const TableName& table : FindRelations(connection_, queries)) {
    if (named.insert(table).second) all.push_back(table);
  }
  ReserveLocks(all, 0);
  // Locks come before the snapshot: to an older one, a table that was truncated or rewritten since looks empty. What
  // LOCK TABLE does not take is waited for first, and `CheckSnapshot` covers the moment in between.
  locked_.clear();
  std::string reads;
  for (const TableName& table : all) {
    const Lister::Facts facts = lister_.FactsOf(table);
    if (facts.lockable) locked_.push_back(table);
    if (facts.readable && !facts.lockable) reads += fmt::format("select from {} limit 0;", dialect_.Name(table));
  }
  const std::string open = access_.is_dest ? "" : OpenTransactions::Query() + ";";
  const std::vector<TextRows> answers =
      connection_.Begin(kWorkMemory + LockToRead(dialect_, locked_, "") + (open.empty() ? "select;" : open) + reads,
                        kSnapshot, reads + open);
  // Each half has the same number of queries.
  if (!open.empty()) open_ = {answers.at(answers.size() / 2 - 1).at(0), answers.at(answers.size() / 2).at(0)};
}

void PostgresSession::CheckSnapshot() {
  if (std::exchange(has_read_, false) && connection_.InTransaction()) CheckRelations(Querier());
}

bool PostgresSession::ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) {
  if (others.empty()) return true;
  // Each reader of a partitioned table locks all of it.
  const bool has_room = budget_.Allows(others.size());
  if (!has_room && HasParent(tables)) return false;
  // A hosted service may forbid the call, and inside a savepoint it is not allowed.
  if (!connection_.Run("select has_function_privilege('pg_export_snapshot()', 'execute')").at(0).Flag(0)) return false;
  const std::string snapshot = connection_.Run("select pg_export_snapshot()").at(0)[0];
  // A session that waited for a lock would wait behind someone who waits for this one. Without room for all locks, it
  // takes just those that it needs, and the run starts again rather than wait for one.
  const std::string sql = "set transaction snapshot " + Enclose(snapshot, '\'') + ";" + kWorkMemory +
                          (has_room ? LockToRead(dialect_, locked_, "nowait") : "set local lock_timeout = '2s'");
  try {
    for (Session* session : others) {
      auto& other = AsPostgres(*session);
      other.connection_.Begin(sql, kSnapshot);
      if (!has_room) other.connection_.RetryOnLockTimeout();
      other.open_ = open_;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return false;  // It is so, or a balancer sent that session to another server.
  }
  return true;
}

void PostgresSession::EndSnapshot() { connection_.Rollback(); }

Cuts PostgresSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  Cuts cuts{.column = {.name = "ctid", .nullable = false}};
  // Older servers read the whole table for each range of pages.
  if (shares.empty() || connection_.version() < 14'00'00 || !lister_.FactsOf(scope.table.name).whole) return cuts;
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

std::string PostgresSession::OpenWriters() { return open_.Encode(); }

bool PostgresSession::HaveEnded(const std::string& writers, const Scope& /*scope*/, const Column& /*cursor*/,
                                const std::string& /*window*/) {
  return open_.Outlasts(writers);
}

void PostgresSession::Lock(const std::vector<TableName>& tables, const std::string& part) {
  ReserveLocks(tables, part.empty() ? 1 : 2);
  run_lock_.Take(dialect_, tables, part);
}

}  // namespace dbsync::postgres
