#include "transfer/drivers/mysql/session.h"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "core/strings.h"
#include "transfer/drivers/mysql/locks.h"
#include "transfer/drivers/mysql/snapshot.h"
#include "transfer/ports/cuts.h"

namespace dbsync::mysql {

MysqlSession::MysqlSession(const Endpoint& endpoint, const Access& access, const Database& database, Catalog& catalog,
                           const std::stop_token& stop)
    : endpoint_(endpoint),
      access_(access),
      database_(database),
      dialect_(database.dialect()),
      catalog_(catalog),
      stop_(stop),
      connection_(endpoint, stop) {}

MysqlSession::~MysqlSession() {
  try {
    if (!undo_.empty()) Rollback();
  } catch (const Error&) {  // The added columns stay, empty, and the next run fills them.
  }
}

std::unique_ptr<RowReader> MysqlSession::Read(const std::string& sql, const std::vector<Column>& /*columns*/) {
  return connection_.Stream(sql, true);
}

std::vector<Column> MysqlSession::Describe(const std::string& sql) { return connection_.Describe(sql); }

std::string MysqlSession::PinQuery(const std::vector<TableName>& tables,
                                   const std::vector<std::string>& queries) const {
  const auto pin = [](const std::string& from) { return " union all select 1 from " + from + " where 0"; };
  return "select 1" + Join(tables, "", [&](const TableName& table) { return pin(dialect_.Name(table)); }) +
         Join(queries, "", [&](const std::string& query) { return pin(AllOf({query}) + " q"); });
}

// The snapshot must be younger than the pins. A table that was filled after it, and then renamed into the place of a
// pinned one, would look empty. A statement takes all its locks before it reads, and the first read takes the snapshot.
void MysqlSession::BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) {
  connection_.Run("set session transaction isolation level repeatable read");
  pinned_queries_ = queries;
  if (tables.empty() && queries.empty())
    return static_cast<void>(connection_.Run("start transaction with consistent snapshot, read only"));
  const auto stored = std::ranges::find_if(tables, [&](const auto& name) { return catalog_.IsInnoDb(name); });
  const std::string read =
      stored == tables.end() ? "" : " union all (select 1 from " + dialect_.Name(*stored) + " limit 1)";
  connection_.Run("start transaction read only");
  if (!queries.empty() && !connection_.TryRun(PinQuery(tables, queries) + read)) return;
  std::erase_if(pinned_queries_, [&](const std::string& query) { return connection_.TryRun(PinQuery({}, {query})); });
  connection_.Run(PinQuery(tables, pinned_queries_) + read);
}

// A commit first writes to InnoDB's log, and then becomes visible, all within one statement. So if the log has not
// grown from before a moment at which no other statement ran until after the snapshots were taken, each of them
// sees exactly the commits up to that position. Galera's appliers and RocksDB's commits are outside of this argument.
bool MysqlSession::ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) {
  if (connection_.flavour() != Flavour::kMariaDb) return false;
  // Without a table to read from, this session's snapshot would begin only later.
  if (std::ranges::none_of(tables, [&](const TableName& table) { return catalog_.IsInnoDb(table); })) return false;
  const auto exceptions = connection_.Run(
      "select 1 from information_schema.engines where engine = 'ROCKSDB' union all"
      " select 1 from information_schema.global_variables where variable_name = 'wsrep_on' and variable_value = 'ON'");
  if (!exceptions.empty()) return false;
  const auto status = [&](std::string_view name) {
    const TextRows rows = connection_.Run(fmt::format("show global status like '{}'", name));
    return rows.empty() ? -1 : rows[0].Number(1);
  };
  for (int attempt = 0; attempt < 5; ++attempt, std::this_thread::sleep_for(std::chrono::milliseconds(attempt))) {
    const std::int64_t position = status("Innodb_lsn_current");
    if (position <= 0) return false;
    if (status("Threads_running") != 1) continue;
    BeginSnapshot(tables, std::vector(pinned_queries_));
    for (Session* other : others) other->BeginSnapshot({}, {});
    if (status("Innodb_lsn_current") != position) continue;
    // A session that waited for a lock would wait behind someone who waits for this one.
    const std::string pin = "set statement lock_wait_timeout = 0 for " + PinQuery(tables, pinned_queries_);
    if (std::ranges::any_of(others, [&](Session* other) { return ConnectionOf(*other).TryRun(pin).has_value(); }))
      return false;
    const TextRow server =
        connection_
            .Run(
                "select md5(concat_ws(' ', @@hostname, @@port, @@datadir)), unix_timestamp() - variable_value"
                " from information_schema.global_status where variable_name = 'uptime'")
            .at(0);
    log_position_ = fmt::format("{} {} {}", server[0], server[1], position);
    for (Session* other : others) dynamic_cast<MysqlSession&>(*other).log_position_ = log_position_;
    return true;
  }
  return false;
}

void MysqlSession::EndSnapshot() {
  log_position_.clear();
  connection_.Run("rollback");
}

Cuts MysqlSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  if (!scope.table.clustered) return {};
  const Column& key = *scope.table.Find(scope.table.PrimaryKey()->parts.front().column);
  if (key.type.opaque || key.type.kind == Kind::kFloat || key.type.wire == kCounted || IsLargeObject(key.type))
    return {};
  return CutAtKeys(*this, dialect_, scope, key, shares);
}

bool MysqlSession::SeesOpenWriters() { return mysql::SeesOpenWriters(query_, catalog_.grants()); }

std::string MysqlSession::OpenWriters() { return mysql::OpenWriters(query_); }

bool MysqlSession::HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                             const std::string& window) {
  Connection spare(endpoint_, stop_);
  return mysql::HaveEnded(query_, std::bind_front(&Connection::Run, &spare), writers, dialect_, scope, cursor, window);
}

std::string MysqlSession::Identify(const std::vector<TableName>& tables) {
  return IdentifyTables(query_, catalog_.grants(), connection_.flavour(), tables);
}

void MysqlSession::Lock(const std::vector<TableName>& tables, const std::string& part) {
  std::set<std::string> names;
  for (const TableName& table : tables) names.insert(dialect_.Name(table));
  LockTables(connection_, names, part);
  shares_tables_ = !part.empty();
}

}  // namespace dbsync::mysql
