#include "transfer/drivers/postgres/connection.h"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <cstdlib>

#include "core/blocking_call.h"
#include "core/strings.h"
#include "core/task_group.h"
#include "transfer/drivers/postgres/grants.h"
#include "transfer/drivers/postgres/settings.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::postgres {
namespace {

constexpr std::size_t kCopyHeaderSize = 19;
constexpr int kOldestVersion = 12;
constexpr std::string_view kLockNotAvailable = "55P03";
constexpr std::string_view kInsufficientPrivilege = "42501";

/// libpq takes a keyword from the environment or the home folder only if the string leaves it out.
void ShutOutAmbientCredentials(std::map<std::string, std::string>& keywords) {
  for (const char* file : {"passfile", "sslcert", "sslkey"}) keywords.emplace(file, "/nonexistent/dbsync");
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconndefaults(), PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing in dbsync changes the environment.
    if (option->envvar != nullptr && std::getenv(option->envvar) != nullptr) {
      keywords.emplace(option->keyword, option->compiled == nullptr ? "" : option->compiled);
    }
  }
}

std::string OneLine(std::string_view message) {
  std::string line;
  for (const char letter : message) {
    const bool blank = letter == '\n' || letter == '\t' || letter == ' ';
    if (!blank || (!line.empty() && line.back() != ' ')) line += blank ? ' ' : letter;
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

/// Returns the connection, and its `options`.
std::pair<std::shared_ptr<pg_conn>, std::string> Dial(const std::string& keywords) {
  std::shared_ptr<pg_conn> handle(PQconnectdb(keywords.c_str()), PQfinish);
  std::string options = PQoptions(handle.get()) == nullptr ? "" : PQoptions(handle.get());
  if (HasSubstring(PQerrorMessage(handle.get()), "unsupported startup parameter"))  // PgBouncer's error text.
    handle.reset(PQconnectdb((keywords + " options=''").c_str()), PQfinish);
  if (PQstatus(handle.get()) != CONNECTION_OK) {
    const std::string cause = OneLine(PQerrorMessage(handle.get()));  // A failed connection has no SQLSTATE.
    const bool passing =
        HasSubstring(cause, "closed the connection unexpectedly") || HasSubstring(cause, "the database system is");
    throw Error(passing ? ErrorKind::kTransient : ErrorKind::kConnection, cause);
  }
  PQsetNoticeProcessor(
      handle.get(), [](void*, const char*) {}, nullptr);
  if (PQserverVersion(handle.get()) < kOldestVersion * 10'000) {
    const char* version = PQparameterStatus(handle.get(), "server_version");
    throw Error(ErrorKind::kConnection,
                fmt::format("PostgreSQL {} is too old: dbsync needs {} or later", version == nullptr ? "" : version,
                            kOldestVersion),
                "Upgrade the server.");
  }
  return {handle, options};
}

std::shared_ptr<pg_conn> Connect(const Endpoint& endpoint, const std::stop_token& stop, std::string& options) {
  auto dialled = Abandonable(stop, [keywords = ConnectionString(endpoint)] { return Dial(keywords); });
  options = std::move(dialled.second);
  return dialled.first;
}

/// The endpoint's own statements and its mark, for one transaction.
std::string LocalInitSql(const Endpoint& endpoint) {
  const std::string own = Join(endpoint.init_sql, "", [](const std::string& sql) {
    if (const auto local = AsLocal(sql)) return *local;
    throw Error(ErrorKind::kConnection, "behind a pooler, initSQL other than a SET would leak to its other clients",
                "Give each SET an entry of its own, or connect to the server itself.");
  });
  return endpoint.session_mark ? own + SetLocally({{"application_name", MarkedName(*endpoint.session_mark)}}) : own;
}

TextRows RowsOf(const PGresult* result) {
  TextRows rows(static_cast<std::size_t>(PQntuples(result)));
  int number = 0;
  for (TextRow& row : rows) {
    for (int i = 0; i < PQnfields(result); ++i) {
      row.cells.emplace_back();
      if (PQgetisnull(result, number, i) == 0) row.cells.back() = PQgetvalue(result, number, i);
    }
    ++number;
  }
  return rows;
}

ErrorKind Classify(std::string_view sqlstate) {
  if (sqlstate.empty() || sqlstate.starts_with("08") || sqlstate.starts_with("40") || sqlstate.starts_with("57P")) {
    return ErrorKind::kTransient;
  }
  // No disk, no memory or a failing one is the server's trouble, and no reason to leave out an index.
  if (sqlstate.starts_with("53") || sqlstate.starts_with("58")) return ErrorKind::kConnection;
  return sqlstate == "23505" ? ErrorKind::kDuplicate : ErrorKind::kData;
}

std::string ErrorField(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

std::uint64_t Affected(PGresult* result) {
  return static_cast<std::uint64_t>(text::ToInteger(PQcmdTuples(result)).value_or(0));
}

}  // namespace

std::string ConnectionString(const Endpoint& endpoint) {
  std::map<std::string, std::string> keywords = endpoint.options;
  for (const auto& [name, value] :
       {std::pair("user", endpoint.user), std::pair("password", endpoint.password), std::pair("host", endpoint.host),
        std::pair("port", endpoint.port), std::pair("dbname", endpoint.database)}) {
    if (!value.empty()) keywords.emplace(name, value);
  }
  keywords["client_encoding"] = "UTF8";
  keywords.insert({{"fallback_application_name", "dbsync"},
                   {"connect_timeout", std::to_string(kConnectTimeout.count())},
                   {"keepalives_idle", "30"},
                   {"keepalives_interval", "10"},
                   {"keepalives_count", "6"}});
  if (!endpoint.ambient_credentials) ShutOutAmbientCredentials(keywords);
  return Join(keywords, " ", [](const auto& keyword) {
    std::string text = keyword.first + "='";
    for (const char letter : keyword.second)
      text.append(letter == '\'' || letter == '\\' ? "\\" : "").push_back(letter);
    return text + "'";
  });
}

std::optional<Row> ParseCopyMessage(std::string_view message, bool first, std::size_t columns) {
  const auto require = [](bool well_formed) {
    if (!well_formed) throw Error(ErrorKind::kData, "the server sent a malformed row");
  };
  require(message.size() >= (first ? kCopyHeaderSize : 0) + sizeof(std::int16_t));
  message.remove_prefix(first ? kCopyHeaderSize : 0);
  const auto count = LoadBigEndian<std::int16_t>(message.data());
  message.remove_prefix(sizeof(count));
  if (count == -1) return std::nullopt;
  require(static_cast<std::size_t>(count) == columns);
  std::size_t at = 0;
  for (std::size_t i = 0; i < columns; ++i) {
    require(at + sizeof(std::int32_t) <= message.size());
    at +=
        sizeof(std::int32_t) + static_cast<std::size_t>(std::max(LoadBigEndian<std::int32_t>(message.data() + at), 0));
  }
  require(at == message.size());
  return Row(message);
}

class Connection::CopyReader final : public RowReader {
 public:
  CopyReader(Connection& connection, std::size_t columns, bool commits)
      : connection_(connection), columns_(columns), commits_(commits) {}

  bool Next(RowBatch& batch) override {
    batch.Clear();
    while (!ended_ && !batch.full()) {
      char* bytes = nullptr;
      const int size = PQgetCopyData(connection_.handle_.get(), &bytes, 0);
      const std::unique_ptr<char, decltype(&PQfreemem)> owner(bytes, PQfreemem);
      if (size < -1) connection_.Fail(nullptr);
      if (size == -1) {
        connection_.FinishCopy();
        if (commits_) connection_.Commit();
        ended_ = true;
      } else if (const auto row = ParseCopyMessage({bytes, static_cast<std::size_t>(size)},
                                                   std::exchange(first_, false), columns_)) {
        batch.Add(*row);
      }
    }
    return !batch.empty();
  }

 private:
  Connection& connection_;
  std::size_t columns_;
  bool commits_;
  bool first_ = true;
  bool ended_ = false;
};

Connection::Connection(const Endpoint& endpoint, const std::stop_token& stop, std::chrono::seconds patience)
    : stop_(stop), handle_(Connect(endpoint, stop, options_)), breaker_(PQsocket(handle_.get()), stop) {
  const std::string marking =
      endpoint.session_mark ? fmt::format("select pg_advisory_lock_shared({})", *endpoint.session_mark) : "";
  const std::string own = Join(endpoint.init_sql, "", [](const std::string& sql) { return sql + "\n;"; });
  bool direct = false;
  const bool watches_client = !TryExecute([&] { direct = Configure(marking, true, patience); });
  if (!watches_client) direct = Configure(marking, false, patience);
  if (direct) {
    if (own.empty()) return;
    Run(own);
    Configure("", watches_client, patience);
    return;
  }
  // Other clients may have left a path or a role behind.
  local_settings_ = "set local role to default; set local search_path to default;" +
                    SetLocally(ParseOptions(options_)) + LocalInitSql(endpoint) +
                    SetLocally(OwnSettings(version(), watches_client));
  KeepBackend(patience);
}

Connection::~Connection() {
  // A pooler closes a backend that is left in a transaction.
  const PGTransactionStatusType status = PQtransactionStatus(handle_.get());
  if (IsPooled() && (status == PQTRANS_INTRANS || status == PQTRANS_INERROR) &&
      PQsendQuery(handle_.get(), "rollback") == 1)
    AwaitAnswer(std::chrono::seconds(1));
}

bool Connection::Configure(const std::string& marking, bool watch_client, std::chrono::seconds patience) {
  // A pooler makes up the process id that it tells at the start.
  const std::string direct = fmt::format("pg_catalog.pg_backend_pid() = {}", PQbackendPID(handle_.get()));
  const std::string calls = Join(OwnSettings(version(), watch_client), ", ", [](const auto& setting) {
    return fmt::format("pg_catalog.set_config('{}', '{}', not direct)", setting.first, setting.second);
  });
  const std::string sql = fmt::format(
      "set local statement_timeout = 0; set transaction isolation level read committed;"
      "select direct, {} from (select {}) x(direct); {}",
      calls, direct, marking.empty() ? "" : marking + " where " + direct);
  return Exchange(sql, patience).at(0).at(0).Flag(0);
}

void Connection::KeepBackend(std::chrono::seconds patience) {
  try {
    Exchange(Resting(), patience);
  } catch (const Error& error) {
    if (!HasSubstring(error.cause(), "statement pooling")) throw;
    throw Error(ErrorKind::kConnection, "the pooler is in statement mode, which allows no transactions",
                "Use pool_mode = transaction or session, or connect to the server itself.");
  }
}

std::string Connection::Opening(std::string_view mode) const {
  return fmt::format("{}begin {}; {}", IsPooled() ? "rollback; " : "", mode, local_settings_);
}

std::vector<TextRows> Connection::Begin(const std::string& sql, std::string_view mode, const std::string& before) {
  in_transaction_ = true;
  const std::string first = before.empty() ? "" : Opening(kReadCommitted) + before + (IsPooled() ? ";" : "; rollback;");
  return Exchange(first + Opening(mode) + sql);
}

void Connection::End(const std::string& verb) {
  in_transaction_ = retries_locks_ = false;
  Exchange(IsPooled() ? verb + ";" + Resting() : verb);
}

std::string Connection::Resting() const {
  return fmt::format("begin; set local idle_in_transaction_session_timeout = 0; {}",
                     version() >= 17'00'00 ? "set local transaction_timeout = 0" : "");
}

bool Connection::BeginIfNeeded() {
  if (!IsPooled() || in_transaction_) return false;
  Begin("");
  return true;
}

std::vector<TextRows> Connection::RunEach(const std::string& sql) {
  if (!IsPooled() || in_transaction_) return Exchange(sql);
  return Exchange(Opening(kReadCommitted) + sql + "\n; commit;" + Resting());
}

std::vector<TextRows> Connection::Inspect(const std::string& sql) {
  const std::string queries = "set local search_path = pg_catalog;" + sql;
  return RunEach(in_transaction_ ? "savepoint inspect;" + queries + "; rollback to inspect; release inspect" : queries);
}

TextRows Connection::Run(const std::string& sql) {
  std::vector<TextRows> answers = RunEach(sql);
  return answers.empty() ? TextRows() : std::move(answers.back());
}

std::vector<TextRows> Connection::Exchange(const std::string& sql, std::optional<std::chrono::seconds> patience) {
  if (PQsendQuery(handle_.get(), sql.c_str()) != 1) Fail(nullptr);
  if (patience && !AwaitAnswer(*patience)) {
    throw Error(ErrorKind::kConnection, fmt::format("the connection got no answer in {} seconds", patience->count()),
                "If there is a pooler, its pool is exhausted or too small. A run needs one of its connections for "
                "the source, and two for the destination.");
  }
  std::vector<TextRows> answers;
  Result failure(nullptr, PQclear);
  while (Result result{PQgetResult(handle_.get()), PQclear}) {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) Fail(nullptr);
    if (status == PGRES_TUPLES_OK) answers.push_back(RowsOf(result.get()));
    if (!failure && (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)) failure = std::move(result);
  }
  if (failure) Fail(failure.get());
  return answers;
}

bool Connection::AwaitAnswer(std::chrono::seconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (PQconsumeInput(handle_.get()) == 1 && PQisBusy(handle_.get()) == 1) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    pollfd socket{.fd = breaker_.socket(), .events = POLLIN};
    poll(&socket, 1, static_cast<int>(left.count()));
  }
  return true;
}

std::uint64_t Connection::Affect(const std::string& sql) {
  return Affected(Check(PQexec(handle_.get(), sql.c_str())).get());
}

std::optional<std::string> Connection::TryRun(const std::string& sql) {
  auto refusal = TryExecute([&] { Run("savepoint attempt; " + sql + "; release attempt"); });
  if (refusal) Run("rollback to attempt; release attempt");
  return refusal;
}

void Connection::Parse(const std::string& query) { Check(PQprepare(handle_.get(), "", query.c_str(), 0, nullptr)); }

std::vector<Connection::Field> Connection::Fields(const std::string& query) {
  const bool commits = BeginIfNeeded();
  Parse(query);
  const Result result = Check(PQdescribePrepared(handle_.get(), ""));
  if (commits) Commit();
  std::vector<Field> fields;
  for (int i = 0; i < PQnfields(result.get()); ++i) {
    fields.push_back({PQfname(result.get(), i), PQftype(result.get(), i), PQfmod(result.get(), i)});
  }
  return fields;
}

std::unique_ptr<RowReader> Connection::CopyOut(const std::string& query, std::size_t columns) {
  // The server takes a kilobyte for each value that it sends. For a wide row, glibc then hands memory back to the
  // kernel and asks for it again, row after row, unless it has once seen a block of this size freed.
  constexpr std::size_t kWideRow = 60;
  const bool commits = BeginIfNeeded();
  if (columns >= kWideRow) Run("select octet_length(repeat('x', 4000000))");
  // Unlike PQexec, this call refuses a second statement, which a contract's SQL might otherwise bring in.
  const std::string statement = "copy (" + query + ") to stdout (format binary)";
  Check(PQexecParams(handle_.get(), statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0));
  return std::make_unique<CopyReader>(*this, columns, commits);
}

std::uint64_t Connection::CopyIn(const std::string& statement, const std::function<bool(Buffer&)>& fill) {
  constexpr std::size_t kLargestMessage = std::size_t{1} << 20U;
  Check(PQexec(handle_.get(), statement.c_str()));
  Buffer data;
  for (bool more = true; more; data.Clear()) {
    more = fill(data);
    for (std::size_t at = 0; at < data.size(); at += kLargestMessage) {
      const std::string_view piece = data.view().substr(at, kLargestMessage);
      if (PQputCopyData(handle_.get(), piece.data(), static_cast<int>(piece.size())) != 1) Fail(nullptr);
    }
  }
  if (PQputCopyEnd(handle_.get(), nullptr) != 1) Fail(nullptr);
  return Affected(FinishCopy().get());
}

int Connection::version() const { return PQserverVersion(handle_.get()); }

std::string Connection::encoding() const {
  const char* encoding = PQparameterStatus(handle_.get(), "server_encoding");
  return encoding == nullptr ? "" : encoding;
}

Connection::Result Connection::Check(pg_result* result) {
  Result owned(result, PQclear);
  if (PQresultStatus(result) == PGRES_FATAL_ERROR || PQresultStatus(result) == PGRES_BAD_RESPONSE) Fail(result);
  return owned;
}

Connection::Result Connection::FinishCopy() {
  Result result(PQgetResult(handle_.get()), PQclear);
  if (PQresultStatus(result.get()) == PGRES_COPY_IN || PQresultStatus(result.get()) == PGRES_COPY_OUT) Fail(nullptr);
  while (Result(PQgetResult(handle_.get()), PQclear)) {
  }
  return Check(result.release());
}

void Connection::Fail(const pg_result* result) const {
  ThrowIfStopped(stop_);
  const std::string state = ErrorField(result, PG_DIAG_SQLSTATE);
  if (state.empty()) throw Error(Classify(state), OneLine(PQerrorMessage(handle_.get())));
  std::string cause = ErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (const std::string detail = ErrorField(result, PG_DIAG_MESSAGE_DETAIL); !detail.empty()) cause += ". " + detail;

  // A COPY's context reads: COPY name, line 7, column name: "value".
  const std::string context = ErrorField(result, PG_DIAG_CONTEXT);
  std::optional<std::uint64_t> row;
  if (const std::size_t at = context.find(", line ", context.rfind("COPY ")); at != std::string::npos) {
    row = std::strtoull(context.c_str() + at + 7, nullptr, 10) - 1;
    const std::size_t column = context.find(", column ", at);
    if (column != std::string::npos)
      cause = context.substr(column + 2, context.find(':', column) - column - 2) + ": " + cause;
  }
  std::string advice = OneLine(ErrorField(result, PG_DIAG_MESSAGE_HINT));
  if (state == kInsufficientPrivilege && advice.empty()) advice = AdviseGrant(cause, PQuser(handle_.get()));
  const ErrorKind kind = retries_locks_ && state == kLockNotAvailable ? ErrorKind::kTransient : Classify(state);
  throw Error(kind, OneLine(cause), advice).AtRow(row).FromServer();
}

}  // namespace dbsync::drivers::postgres
