#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <atomic>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <map>
#include <pqxx/pqxx>

#include "core/descriptor.h"
#include "core/error.h"
#include "service/store/connection.h"
#include "service/support/ticker.h"

namespace dbsync::service::store {
namespace {

constexpr StoreDialect kPostgres = {.now = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
                                    .serial = "BIGSERIAL PRIMARY KEY",
                                    .blob = "BYTEA",
                                    .locked = "FOR UPDATE",
                                    .skip_locked = "FOR UPDATE SKIP LOCKED",
                                    .begin = "BEGIN",
                                    .begin_durable = "BEGIN",
                                    .roll_back = "ROLLBACK",
                                    .is_local = false};

// The timeouts free the rows that a frozen node has locked, and the keepalives close a lost machine's connections.
constexpr std::string_view kSetAll = R"(
  SELECT set_config(name, value, {}) FROM (VALUES ('statement_timeout', '5s'),
    ('idle_in_transaction_session_timeout', '3s'), ('default_transaction_isolation', 'read committed'),
    ('tcp_keepalives_idle', '5'), ('tcp_keepalives_interval', '2'), ('tcp_keepalives_count', '3')) s(name, value))";

// A pooler may give each transaction another session, which it then lends to others. So nothing may outlast one.
const StoreDialect& PooledDialect() {
  static const std::string begin = "BEGIN ISOLATION LEVEL READ COMMITTED;" + fmt::format(kSetAll, true);
  static const StoreDialect dialect = [] {
    StoreDialect pooled = kPostgres;
    pooled.begin = pooled.begin_durable = begin;
    return pooled;
  }();
  return dialect;
}

std::string ConnectionString(const Endpoint& endpoint) {
  std::map<std::string, std::string> keywords = endpoint.options;
  keywords["client_encoding"] = "UTF8";
  keywords.insert({{"user", endpoint.user},
                   {"password", endpoint.password},
                   {"host", endpoint.host},
                   {"port", endpoint.port},
                   {"dbname", endpoint.database},
                   {"fallback_application_name", "dbsync store"},
                   {"connect_timeout", "5"},
                   {"keepalives_idle", "5"},
                   {"keepalives_interval", "2"},
                   {"tcp_user_timeout", "10000"}});
  std::string text;
  for (auto& [keyword, value] : keywords) {
    boost::replace_all(value, "\\", "\\\\");
    boost::replace_all(value, "'", "\\'");
    if (!value.empty()) text += fmt::format("{}='{}' ", keyword, value);
  }
  return text;
}

struct AsText {
  using Text = std::optional<std::string>;

  Text operator()(std::monostate /*null*/) const { return std::nullopt; }
  Text operator()(std::int64_t number) const { return std::to_string(number); }
  Text operator()(std::string_view text) const { return std::string(text); }
  Text operator()(Blob blob) const {
    std::string text = "\\x";
    boost::algorithm::hex(blob.bytes.begin(), blob.bytes.end(), std::back_inserter(text));
    return text;
  }
};

SqlRow ReadRow(const pqxx::row& row) {
  constexpr pqxx::oid kBytea = 17;
  std::vector<std::optional<std::string>> cells;
  for (const pqxx::field& field : row) {
    std::optional<std::string>& cell = cells.emplace_back();
    if (field.is_null()) continue;
    cell.emplace(field.c_str(), field.size());
    if (field.type() == kBytea) cell = pqxx::binarystring(field).str();
  }
  return SqlRow(std::move(cells));
}

template <typename Action>
auto WithOurErrors(const Action& action) {
  try {
    return action();
  } catch (const pqxx::failure& failure) {
    throw Error(ErrorKind::kConnection, boost::trim_copy(std::string(failure.what())));
  }
}

// libpqxx has no timeout for an answer, and a frozen server or proxy keeps TCP alive but sends no timeout's error.
// Shutting the socket down ends that wait.
class Watchdog {
 public:
  explicit Watchdog(int socket)
      : socket_(fcntl(socket, F_DUPFD_CLOEXEC, 0)), ticker_("store", kTick, [this] {
          if (is_waiting_ && ++ticks_ > kMostTicks) shutdown(socket_.number(), SHUT_RDWR);
          return kTick;
        }) {}

  template <typename Action>
  auto Watch(const Action& action) {
    ticks_ = 0;
    is_waiting_ = true;
    auto result = WithOurErrors(action);
    is_waiting_ = false;
    return result;
  }

 private:
  static constexpr std::chrono::milliseconds kTick{1000};
  // Just over statement_timeout. Ticks, unlike a clock, stand still while this process is the frozen one.
  static constexpr int kMostTicks = 6;

  const Descriptor socket_;  // Its own, as libpq's number may be closed and given to another file.
  std::atomic<bool> is_waiting_ = false;
  std::atomic<int> ticks_ = 0;
  support::Ticker ticker_;
};

class PostgresConnection final : public Connection {
 public:
  explicit PostgresConnection(const Endpoint& endpoint)
      : connection_(ConnectionString(endpoint)), session_(connection_) {
    // A pooler makes up the process id that it tells its clients.
    is_pooled_ =
        Query(fmt::format(kSetAll, false) + " WHERE pg_backend_pid() = $1", {connection_.backendpid()}).empty();
  }

  const StoreDialect& dialect() const override { return is_pooled_ ? PooledDialect() : kPostgres; }

  int Version() override {
    if (Query("SELECT 1 FROM pg_class WHERE relname = 'dbsync_version' AND pg_table_is_visible(oid)").empty()) return 0;
    return static_cast<int>(Query("SELECT max(version) FROM dbsync_version").at(0).Number());
  }

  void BeginMigration() override {
    Execute(fmt::format("{}; SELECT pg_advisory_xact_lock(hashtext('dbsync_version'), 0)", dialect().begin));
  }

  void SetVersion(int version) override {
    Execute("CREATE TABLE IF NOT EXISTS dbsync_version (version INTEGER NOT NULL); DELETE FROM dbsync_version");
    Query("INSERT INTO dbsync_version VALUES ($1)", {version});
  }

  void Join(std::int64_t node) override {
    if (!is_pooled_) Query("SELECT pg_advisory_lock_shared($1)", {node});
  }

  bool IsPresent(std::int64_t node) override {
    return !Query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND (classid::int8 << 32) + objid::int8 = $1",
                  {node})
                .empty();
  }

 private:
  SqlRows RunQuery(const std::string& sql, const SqlArguments& arguments) override {
    std::vector<AsText::Text> texts;
    for (const SqlArgument& argument : arguments) texts.push_back(std::visit(AsText(), argument.value()));
    std::vector<const char*> values;
    values.reserve(texts.size());
    for (const AsText::Text& text : texts) values.push_back(text ? text->c_str() : nullptr);
    return watchdog_.Watch([&] {
      SqlRows rows;
      for (const pqxx::row& row : session_.exec_params(sql, pqxx::prepare::make_dynamic_params(values))) {
        rows.push_back(ReadRow(row));
      }
      return rows;
    });
  }

  void RunScript(const std::string& script) override {
    watchdog_.Watch([&] { return session_.exec(script); });
  }

  pqxx::connection connection_;
  pqxx::quiet_errorhandler no_notices_{connection_};
  pqxx::nontransaction session_;  // StoreDatabase brackets the transactions, for both dialects.
  Watchdog watchdog_{connection_.sock()};
  bool is_pooled_ = false;
};

}  // namespace

std::unique_ptr<Connection> ConnectToPostgresStore(const Endpoint& endpoint) {
  return WithOurErrors([&] { return std::make_unique<PostgresConnection>(endpoint); });
}

}  // namespace dbsync::service::store
