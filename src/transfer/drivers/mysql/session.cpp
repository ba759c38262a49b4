#include "transfer/drivers/mysql/session.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/mysql/side_effects.h"
#include "transfer/drivers/mysql/snapshot.h"
#include "transfer/drivers/mysql/transaction.h"
#include "transfer/ports/queries.h"

namespace dbsync::drivers::mysql {

class MysqlSession::ReadTransaction final : public Snapshot {
 public:
  ReadTransaction(MysqlSession& session, std::vector<TableName> tables, std::vector<std::string> queries)
      : session_(session),
        connection_(session.connection_),
        tables_(std::move(tables)),
        queries_(std::move(queries)),
        writers_(session.query_, session.dialect_, session.catalog_.grants(), [&session] {
          return std::bind_front(&Connection::Run, std::make_shared<Connection>(session.endpoint_, session.stop_));
        }) {
    Begin();
  }

  bool Covers(const std::string& query) override { return session_.catalog_.IsTransactional(query); }
  void Check() override {}  // The pins (metadata locks) block the DDL that a snapshot would not hide.
  bool BlocksWriter() override { return false; }
  OpenWriters* open_writers() override { return &writers_; }
  std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& others) override;

  void End() override {
    session_.log_position_.clear();
    connection_.Run("rollback");
  }

 private:
  void Begin();

  MysqlSession& session_;
  Connection& connection_;
  std::vector<TableName> tables_;
  std::vector<std::string> queries_;  ///< Those that can be pinned.
  RunningStatements writers_;
};

// The snapshot must be younger than the pins. A table that was filled after it, and then renamed into the place of a
// pinned one, would look empty. A statement takes all its locks before it reads, and the first read takes the snapshot.
void MysqlSession::ReadTransaction::Begin() {
  connection_.Run("set session transaction isolation level repeatable read");
  if (tables_.empty() && queries_.empty())
    return static_cast<void>(connection_.Run("start transaction with consistent snapshot, read only"));
  const auto stored = std::ranges::find_if(tables_, [&](const auto& name) { return session_.catalog_.IsInnoDb(name); });
  const std::string read =
      stored == tables_.end() ? "" : " union all (select 1 from " + session_.dialect_.Name(*stored) + " limit 1)";
  connection_.Run("start transaction read only");
  if (!queries_.empty() && !connection_.TryRun(PinQuery(session_.dialect_, tables_, queries_) + read)) return;
  std::erase_if(queries_,
                [&](const std::string& query) { return connection_.TryRun(PinQuery(session_.dialect_, {}, {query})); });
  connection_.Run(PinQuery(session_.dialect_, tables_, queries_) + read);
}

// A commit first writes to InnoDB's log, and then becomes visible, all within one statement. So if the log has not
// grown from before a moment at which no other statement ran until after the snapshots were taken, each of them
// sees exactly the commits up to that position. Galera's appliers and RocksDB's commits are outside of this argument.
std::vector<std::unique_ptr<Snapshot>> MysqlSession::ReadTransaction::ShareWith(const std::vector<Session*>& others) {
  if (connection_.flavour() != Flavour::kMariaDb) return {};
  // Without a table to read from, this session's snapshot would begin only later.
  if (std::ranges::none_of(tables_, [&](const TableName& table) { return session_.catalog_.IsInnoDb(table); }))
    return {};
  const auto exceptions = connection_.Run(
      "select 1 from information_schema.engines where engine = 'ROCKSDB' union all"
      " select 1 from information_schema.global_variables where variable_name = 'wsrep_on' and variable_value = 'ON'");
  if (!exceptions.empty()) return {};
  const auto status = [&](std::string_view name) {
    const TextRows rows = connection_.Run(fmt::format("show global status like '{}'", name));
    return rows.empty() ? -1 : rows[0].Number(1);
  };
  for (int attempt = 0; attempt < 5; ++attempt, std::this_thread::sleep_for(std::chrono::milliseconds(attempt))) {
    const std::int64_t position = status("Innodb_lsn_current");
    if (position <= 0) return {};
    if (status("Threads_running") != 1) continue;
    Begin();
    std::vector<std::unique_ptr<Snapshot>> shared;
    for (Session* other : others) shared.push_back(other->BeginSnapshot({}, {}));
    if (status("Innodb_lsn_current") != position) continue;
    // A session that waited for a lock would wait behind someone who waits for this one.
    const std::string pin = "set statement lock_wait_timeout = 0 for " + PinQuery(session_.dialect_, tables_, queries_);
    if (std::ranges::any_of(others, [&](Session* other) { return ConnectionOf(*other).TryRun(pin).has_value(); }))
      return {};
    const TextRow server =
        connection_
            .Run(
                "select md5(concat_ws(' ', @@hostname, @@port, @@datadir)), unix_timestamp() - variable_value"
                " from information_schema.global_status where variable_name = 'uptime'")
            .at(0);
    session_.log_position_ = fmt::format("{} {} {}", server[0], server[1], position);
    for (Session* other : others) dynamic_cast<MysqlSession&>(*other).log_position_ = session_.log_position_;
    return shared;
  }
  return {};
}

MysqlSession::MysqlSession(const Endpoint& endpoint, const Access& access, const Database& database,
                           MysqlDialect& dialect, CatalogReader& catalog, const std::stop_token& stop)
    : endpoint_(endpoint),
      access_(access),
      dialect_(dialect),
      catalog_(catalog),
      stop_(stop),
      connection_(endpoint, stop),
      loader_(connection_, database) {}

std::unique_ptr<RowReader> MysqlSession::Read(const std::string& sql, const std::vector<Column>& /*columns*/) {
  return connection_.Stream(sql, true);
}

Listing MysqlSession::List(const std::vector<std::string>& schemas) {
  dialect_.SetFlavour(connection_.flavour());
  return catalog_.List(connection_.flavour(), connection_.IsEncrypted(), schemas);
}

std::vector<std::string> MysqlSession::MissingGrants(const std::vector<TableUse>& uses) {
  const Grants& grants = catalog_.grants();
  std::vector<std::string> missing = grants.Missing(uses);
  if (!grants.SeesAllForeignKeys() && std::ranges::any_of(uses, std::mem_fn(&TableUse::watch_cascades)) &&
      connection_.flavour() == Flavour::kMysql && !CountsCascades(connection_))
    missing.push_back(grants.Statement("PROCESS", {}));
  return missing;
}

std::unique_ptr<Snapshot> MysqlSession::BeginSnapshot(const std::vector<TableName>& tables,
                                                      const std::vector<std::string>& queries) {
  return std::make_unique<ReadTransaction>(*this, tables, queries);
}

Cuts MysqlSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  if (!scope.table.clustered) return {};
  const Column& key = *scope.table.Find(scope.table.PrimaryKey()->parts.front().column);
  if (key.type.opaque || key.type.kind == Kind::kFloat || key.type.wire == kCounted || IsLargeObject(key.type))
    return {};
  return CutAtKeys(*this, dialect_, scope, key, shares);
}

Column MysqlSession::DescribeType(const TypeRequest& request) {
  const auto quote = [](const std::string& label) { return Enclose(text::ReplaceAll(label, "\\", "\\\\"), '\''); };
  if (request.name == "enum" || request.name == "array") {
    const std::string declared =
        fmt::format("{}({})", request.name == "enum" ? "enum" : "set", Join(request.labels, ",", quote));
    return {.type = TypeOf(declared, "utf8mb4", connection_.flavour())};
  }
  if (const auto type = TypeNamed(request.name, connection_.flavour())) return {.type = *type};
  throw Error(ErrorKind::kData, "dbsync knows no such type of MySQL's",
              "Write it with its size, as in varchar(40) or decimal(12,2).");
}

std::optional<Obstacle> MysqlSession::WhyTriggersMustFire(const Table& table) {
  if (catalog_.grants().Has("TRIGGER", table.name))
    return Obstacle{"MySQL and MariaDB have no way to", "Drop them until the rows are loaded, or set triggers: fire."};
  return Obstacle{"MySQL and MariaDB have no way to, and the user may not see whether there are any",
                  "Set triggers: fire, or run: " + catalog_.grants().Statement("TRIGGER", table.name)};
}

std::string MysqlSession::Identify(const std::vector<TableName>& tables) {
  return IdentifyTables(query_, catalog_.grants(), connection_.flavour(), tables);
}

void MysqlSession::Lock(const LockRequest& request) {
  std::set<std::string> names;
  for (const TableName& table : request.tables) names.insert(dialect_.Name(table));
  LockTables(connection_, names, request.part);
  shares_tables_ = !request.part.empty();
}

std::unique_ptr<ChangeWriter> MysqlSession::BeginWrite(const WriteRequest& request) {
  if (access_.write_timeout && connection_.flavour() == Flavour::kMariaDb)
    connection_.Run(fmt::format("set max_statement_time = {}", access_.write_timeout->count()));
  return std::make_unique<Transaction>(connection_, dialect_, catalog_, loader_, request.tables, shares_tables_);
}

}  // namespace dbsync::drivers::mysql
