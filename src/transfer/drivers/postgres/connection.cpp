#include "transfer/drivers/postgres/connection.h"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <cstdlib>
#include <map>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/objection.h"
#include "transfer/support/parallel.h"
#include "transfer/support/strings.h"

namespace dbsync::postgres {
namespace {

constexpr std::size_t kCopyHeaderSize = 19;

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

std::shared_ptr<pg_conn> Dial(const std::string& keywords) {
  std::shared_ptr<pg_conn> handle(PQconnectdb(keywords.c_str()), PQfinish);
  if (PQstatus(handle.get()) != CONNECTION_OK) {
    const std::string cause = OneLine(PQerrorMessage(handle.get()));  // A failed connection has no SQLSTATE.
    const bool passing =
        Mentions(cause, "closed the connection unexpectedly") || Mentions(cause, "the database system is");
    throw Error(passing ? ErrorKind::kTransient : ErrorKind::kConnection, cause);
  }
  PQsetNoticeProcessor(
      handle.get(), [](void*, const char*) {}, nullptr);
  return handle;
}

std::string ErrorField(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

std::uint64_t Affected(PGresult* result) {
  return static_cast<std::uint64_t>(ParseInteger(PQcmdTuples(result)).value_or(0));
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

std::string SessionSettings(const Endpoint& endpoint) {
  return Join(endpoint.init_sql, "", [](const std::string& sql) { return sql + "\n;"; }) +
         fmt::format(
             "set client_encoding = 'UTF8'; set timezone = 'UTC'; set datestyle = 'ISO, MDY'; set intervalstyle = "
             "'postgres';"
             "set extra_float_digits = 3; set bytea_output = 'hex'; set lc_monetary = 'C'; set xmloption = content;"
             "set array_nulls = on; set standard_conforming_strings = on; set row_security = off; set jit = off;"
             "set default_transaction_isolation = 'read committed'; set statement_timeout = 0;"
             "set idle_in_transaction_session_timeout = 0; set lock_timeout = '{}s';",
             kLockTimeout.count());
}

ErrorKind Classify(std::string_view sqlstate) {
  if (sqlstate.empty() || sqlstate.starts_with("08") || sqlstate.starts_with("40") || sqlstate.starts_with("57P")) {
    return ErrorKind::kTransient;
  }
  // No disk, no memory or a failing one is the server's trouble, and no reason to leave out an index.
  if (sqlstate.starts_with("53") || sqlstate.starts_with("58")) return ErrorKind::kConnection;
  return sqlstate == "23505" ? ErrorKind::kDuplicate : ErrorKind::kData;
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
  CopyReader(Connection& connection, std::size_t columns) : connection_(connection), columns_(columns) {}

  bool Next(RowBatch& batch) override {
    batch.Clear();
    while (!ended_ && !batch.full()) {
      char* bytes = nullptr;
      const int size = PQgetCopyData(connection_.handle_.get(), &bytes, 0);
      const std::unique_ptr<char, decltype(&PQfreemem)> owner(bytes, PQfreemem);
      if (size < -1) connection_.Fail(nullptr);
      if (size == -1) {
        connection_.FinishCopy();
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
  bool first_ = true;
  bool ended_ = false;
};

Connection::Connection(const Endpoint& endpoint, const std::stop_token& stop)
    : stop_(stop),
      handle_(Abandonable(stop, [keywords = ConnectionString(endpoint)] { return Dial(keywords); })),
      breaker_(PQsocket(handle_.get()), stop) {
  // The check makes the server end a statement once its client has gone, be it cancelled or killed.
  Run(SessionSettings(endpoint) +
      (version() >= 14'00'00 ? "set client_connection_check_interval = 250; set idle_session_timeout = 0;" : "") +
      (version() >= 17'00'00 ? "set transaction_timeout = 0" : ""));
}

TextRows Connection::Run(const std::string& sql) {
  const Result result = Check(PQexec(handle_.get(), sql.c_str()));
  TextRows rows(static_cast<std::size_t>(PQntuples(result.get())));
  int number = 0;
  for (TextRow& row : rows) {
    for (int i = 0; i < PQnfields(result.get()); ++i) {
      row.cells.emplace_back();
      if (PQgetisnull(result.get(), number, i) == 0) row.cells.back() = PQgetvalue(result.get(), number, i);
    }
    ++number;
  }
  return rows;
}

std::uint64_t Connection::Affect(const std::string& sql) {
  return Affected(Check(PQexec(handle_.get(), sql.c_str())).get());
}

std::optional<std::string> Connection::Attempt(const std::string& sql) {
  auto objection = Objection([&] { Run("savepoint attempt; " + sql + "; release attempt"); });
  if (objection) Run("rollback to attempt; release attempt");
  return objection;
}

std::vector<Connection::Field> Connection::Fields(const std::string& query) {
  Check(PQprepare(handle_.get(), "", query.c_str(), 0, nullptr));
  const Result result = Check(PQdescribePrepared(handle_.get(), ""));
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
  if (columns >= kWideRow) Run("select octet_length(repeat('x', 4000000))");
  // Unlike PQexec, this call refuses a second statement, which a contract's SQL might otherwise bring in.
  const std::string statement = "copy (" + query + ") to stdout (format binary)";
  Check(PQexecParams(handle_.get(), statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0));
  return std::make_unique<CopyReader>(*this, columns);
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

bool Connection::IsUtf8() const {
  const char* encoding = PQparameterStatus(handle_.get(), "server_encoding");
  return encoding != nullptr && std::string_view(encoding) == "UTF8";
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
  throw Error(Classify(state), OneLine(cause), OneLine(ErrorField(result, PG_DIAG_MESSAGE_HINT))).AtRow(row);
}

}  // namespace dbsync::postgres
