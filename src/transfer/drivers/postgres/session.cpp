#include "transfer/drivers/postgres/session.h"

#include <fmt/format.h>

#include <cmath>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/drivers/postgres/grants.h"
#include "transfer/drivers/postgres/snapshot.h"
#include "transfer/drivers/postgres/transaction.h"
#include "transfer/drivers/postgres/types.h"

namespace dbsync::drivers::postgres {
namespace {

constexpr std::string_view kSnapshot = "isolation level repeatable read read only";
// The detector's counts by bucket must fit in work_mem.
constexpr const char* kWorkMemory = "set local work_mem = '64MB';";

std::string LockToRead(const Dialect& dialect, const std::vector<TableName>& tables, std::string_view how) {
  const std::string names = Join(tables, ", ", [&](const TableName& table) { return dialect.Name(table); });
  return tables.empty() ? "" : fmt::format("lock table {} in access share mode {};", names, how);
}

}  // namespace

class PostgresSession::ReadTransaction final : public Snapshot {
 public:
  /// `locked` are those among `tables` and their queries' that were locked before the snapshot.
  ReadTransaction(PostgresSession& session, std::vector<TableName> tables, std::vector<TableName> locked,
                  OpenTransactions open)
      : session_(session), tables_(std::move(tables)), locked_(std::move(locked)), open_(std::move(open)) {}

  bool Covers(const std::string& /*query*/) override { return true; }
  bool BlocksWriter() override { return false; }
  OpenWriters* open_writers() override { return &open_; }
  void End() override { session_.connection_.Rollback(); }

  void Check() override {
    if (std::exchange(session_.has_read_, false)) CheckRelations(session_.query_);
  }

  std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& others) override {
    if (others.empty()) return {};
    // Each reader of a partitioned table locks all of it.
    const bool has_room = session_.budget_.Allows(others.size());
    if (!has_room && session_.HasParent(tables_)) return {};
    // A hosted service may forbid the call, and inside a savepoint it is not allowed.
    if (!session_.query_("select has_function_privilege('pg_export_snapshot()', 'execute')").at(0).Flag(0)) return {};
    const std::string snapshot = session_.query_("select pg_export_snapshot()").at(0)[0];
    // A session that waited for a lock would wait behind someone who waits for this one. Without room for all locks, it
    // takes just those that it needs, and the run starts again rather than wait for one.
    const std::string sql =
        "set transaction snapshot " + Enclose(snapshot, '\'') + ";" + kWorkMemory +
        (has_room ? LockToRead(session_.dialect_, locked_, "nowait") : "set local lock_timeout = '2s'");
    std::vector<std::unique_ptr<Snapshot>> shared;
    try {
      for (Session* session : others) {
        auto& other = AsPostgres(*session);
        other.connection_.Begin(sql, kSnapshot);
        if (!has_room) other.connection_.RetryOnLockTimeout();
        shared.push_back(std::make_unique<ReadTransaction>(other, std::vector<TableName>(), std::vector<TableName>(),
                                                           open_.On(other.query_)));
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kData) throw;
      return {};  // It is so, or a balancer sent that session to another server.
    }
    return shared;
  }

 private:
  PostgresSession& session_;
  std::vector<TableName> tables_;
  std::vector<TableName> locked_;
  OpenTransactions open_;
};

// A run can do without further sessions, and a pool's backends may all be its own.
PostgresSession::PostgresSession(const Endpoint& endpoint, const Access& access, const Database& database,
                                 PostgresDialect& dialect, Lister& lister, const std::stop_token& stop)
    : access_(access),
      dialect_(dialect),
      lister_(lister),
      connection_(endpoint, stop, lister.IsPooled() ? std::chrono::seconds(1) : kConnectTimeout),
      catalog_(connection_, dialect, !access.is_dest),
      run_lock_(connection_, endpoint, stop),
      loader_(connection_, access, database, lister, catalog_) {}

std::unique_ptr<RowReader> PostgresSession::Read(const std::string& sql, const std::vector<Column>& columns) {
  has_read_ = true;
  return connection_.CopyOut(sql, columns.size());
}

TextRow PostgresSession::ReadOne(const std::string& sql) {
  has_read_ = true;
  return connection_.Run(sql).at(0);
}

Listing PostgresSession::List(const std::vector<std::string>& /*schemas*/) {
  dialect_.SetEncoding(connection_.encoding());
  return lister_.List(connection_);
}

Column PostgresSession::DescribeType(const TypeRequest& request) {
  if (request.name != "enum")
    return catalog_.Describe("select cast(null as " + (request.name == "array" ? "text[]" : request.name) + ")").at(0);
  const std::string& name = request.enum_name;
  if (std::ranges::any_of(request.labels,
                          [&](const std::string& label) { return label.size() > dialect_.traits().name_limit.bytes; }))
    throw Error(ErrorKind::kData, "a label is longer than PostgreSQL's 63 bytes",
                "Give the column the type text in columnTypes.");
  const std::string is_another = fmt::format(
      "select array(select enumlabel::text from pg_catalog.pg_enum where enumtypid = t order by enumsortorder) <> "
      "{}::text[]"
      " and t is not null from to_regtype({}) t",
      TextArray(request.labels), QuoteText(name));
  if (request.is_new && connection_.Run(is_another).at(0).Flag(0))
    throw Error(ErrorKind::kDuplicate, name + " is another type");
  std::string growth;
  for (auto label = request.labels.begin(); label != request.labels.end(); ++label) {
    growth += fmt::format("alter type {} add value if not exists {}{};", name, QuoteText(*label),
                          label == request.labels.begin() ? "" : " after " + QuoteText(label[-1]));
  }
  return {.type = TypeOf(kTextOid, -1, name),
          .prerequisites = {
              {name, fmt::format("create type {} as enum ({})", name, Join(request.labels, ", ", QuoteText)), growth}}};
}

std::optional<Obstacle> PostgresSession::WhyTriggersMustFire(const Table& table) {
  for (const TextRow& trigger : ListTriggers(connection_, {table.name})) {
    if (!trigger.Flag(3))
      return Obstacle{"only the owner of " + trigger[0] + " may disable them",
                      "Connect as a member of that role, or set triggers: fire."};
  }
  return std::nullopt;
}

std::string PostgresSession::Identify(const std::vector<TableName>& tables) { return IdentifyTables(query_, tables); }

std::vector<std::string> PostgresSession::MissingGrants(const std::vector<TableUse>& uses) {
  return FindMissingGrants(connection_, dialect_, uses);
}

bool PostgresSession::HasParent(const std::vector<TableName>& tables) const {
  return std::ranges::any_of(tables, [&](const TableName& table) { return lister_.FactsOf(table).is_parent; });
}

void PostgresSession::ReserveLocks(const std::vector<TableName>& tables, std::int64_t more) {
  constexpr std::size_t kFewTables = 50;
  if (tables.size() > kFewTables || HasParent(tables)) budget_.Reserve(tables, more);
}

std::unique_ptr<Snapshot> PostgresSession::BeginSnapshot(const std::vector<TableName>& tables,
                                                         const std::vector<std::string>& queries) {
  std::vector<TableName> all = tables;
  std::set<TableName> named(tables.begin(), tables.end());
  for (const TableName& table : FindRelations(connection_, queries)) {
    if (named.insert(table).second) all.push_back(table);
  }
  ReserveLocks(all, 0);
  // Locks come before the snapshot: to an older one, a table that was truncated or rewritten since looks empty. What
  // LOCK TABLE does not take is waited for first, and `Check` covers the moment in between.
  std::vector<TableName> locked;
  std::string reads;
  for (const TableName& table : all) {
    const Lister::Facts facts = lister_.FactsOf(table);
    if (facts.lockable) locked.push_back(table);
    if (facts.readable && !facts.lockable) reads += fmt::format("select from {} limit 0;", dialect_.Name(table));
  }
  const std::string open = access_.is_dest ? "" : OpenTransactions::Query() + ";";
  const std::vector<TextRows> answers =
      connection_.Begin(kWorkMemory + LockToRead(dialect_, locked, "") + (open.empty() ? "select;" : open) + reads,
                        kSnapshot, reads + open);
  // Each half has the same number of queries.
  OpenTransactions writers;
  if (!open.empty()) writers = {query_, answers.at(answers.size() / 2 - 1).at(0), answers.at(answers.size() / 2).at(0)};
  return std::make_unique<ReadTransaction>(*this, tables, std::move(locked), std::move(writers));
}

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

void PostgresSession::Lock(const LockRequest& request) {
  ReserveLocks(request.tables, request.part.empty() ? 1 : 2);
  run_lock_.Take(dialect_, request.tables, request.part);
}

std::unique_ptr<ChangeWriter> PostgresSession::BeginWrite(const WriteRequest& request) {
  for (const Prerequisite& type : request.types) {
    // A user who may not alter the type still gets every row that has no new label.
    connection_.Begin("");
    connection_.TryRun(type.growth);
    connection_.Commit();
  }
  return std::make_unique<Transaction>(connection_, access_, dialect_, loader_, run_lock_, budget_, request);
}

}  // namespace dbsync::drivers::postgres
