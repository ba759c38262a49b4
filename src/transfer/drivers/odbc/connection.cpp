#include "transfer/drivers/odbc/connection.h"

#include <fmt/format.h>

#include <array>
#include <shared_mutex>

#include "core/blocking_call.h"
#include "core/endpoint/odbc_string.h"
#include "core/strings.h"
#include "core/task_group.h"
#include "transfer/model/failures.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::odbc {

/// What a connection shares with the threads that it has abandoned.
struct Link {
  std::shared_mutex mutex;  ///< Calls share it, and closing takes it alone.
  SQLHENV environment = nullptr;
  SQLHDBC connection = nullptr;  ///< Null once closed.
  SQLHSTMT idle = nullptr;       ///< For `Quirks::cancels_connection`.
  const Quirks* quirks = &QuirksOf("");
  std::vector<std::string> secrets;
};

namespace {

constexpr std::chrono::milliseconds kGrace(300);

std::vector<std::string> SecretsOf(const std::string& connection) {
  std::vector<std::string> secrets;
  for (const OdbcAttribute& attribute : SplitOdbcString(connection)) {
    if (!attribute.value.empty() && attribute.IsSecret()) secrets.push_back(attribute.value);
  }
  return secrets;
}

ErrorKind Classify(const Link& link, const std::string& report) {
  constexpr std::array kTransient{"08", "40", "HYT"};
  const auto starts = [&](std::string_view prefix) { return report.starts_with(prefix); };
  if (link.idle == nullptr) return ErrorKind::kConnection;
  if (starts("23505") || std::ranges::any_of(link.quirks->duplicate, starts)) return ErrorKind::kDuplicate;
  if (std::ranges::any_of(kTransient, starts) || std::ranges::any_of(link.quirks->transient, starts))
    return ErrorKind::kTransient;
  SQLUINTEGER dead = SQL_CD_FALSE;
  SQLGetConnectAttr(link.connection, SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  return dead == SQL_CD_TRUE ? ErrorKind::kTransient : ErrorKind::kData;
}

[[noreturn]] void Fail(const Link& link, SQLSMALLINT type, SQLHANDLE handle) {
  std::array<SQLCHAR, 6> state{};
  std::string buffer(2048, '\0');
  SQLINTEGER number = 0;
  SQLSMALLINT length = 0;
  SQLGetDiagRec(type, handle, 1, state.data(), &number, Chars(buffer), static_cast<SQLSMALLINT>(buffer.size()),
                &length);
  std::string message = buffer.substr(0, buffer.find('\0'));
  while (message.starts_with('[') && HasSubstring(message, "]"))
    message.erase(0, message.find(']') + 1);  // The vendor prefixes.
  for (const std::string& secret : link.secrets) message = text::ReplaceAll(message, secret, "***");
  message = text::ReplaceAll(text::Trim(message), "\n", " ");
  const std::string code(reinterpret_cast<const char*>(state.data()));
  Error error(Classify(link, fmt::format("{} {} {}", code, number, message)),
              fmt::format("{} (SQLSTATE {})", message.empty() ? "the ODBC driver failed" : message, code));
  throw Error(error.FromServer());
}

void Check(const Link& link, SQLRETURN result) {
  if (!SQL_SUCCEEDED(result)) Fail(link, SQL_HANDLE_DBC, link.connection);
}

/// unixODBC keeps the names of its files in static buffers, which it fills without a lock.
void FindDrivers() {
  SQLHENV environment = nullptr;
  SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &environment);
  SQLSetEnvAttr(environment, SQL_ATTR_ODBC_VERSION, Attribute(SQL_OV_ODBC3), 0);
  SQLDrivers(environment, SQL_FETCH_FIRST, nullptr, 0, nullptr, nullptr, 0, nullptr);
  SQLFreeHandle(SQL_HANDLE_ENV, environment);
}

void Open(Link& link, const std::string& text) {
  static std::once_flag first;
  std::call_once(first, FindDrivers);
  SQLAllocHandle(SQL_HANDLE_ENV, nullptr, &link.environment);
  SQLSetEnvAttr(link.environment, SQL_ATTR_ODBC_VERSION, Attribute(SQL_OV_ODBC3), 0);
  Check(link, SQLAllocHandle(SQL_HANDLE_DBC, link.environment, &link.connection));
  SQLSetConnectAttr(link.connection, SQL_ATTR_LOGIN_TIMEOUT, Attribute(kConnectTimeout.count()), 0);
  Check(link,
        SQLDriverConnect(link.connection, nullptr, Chars(text), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
  Check(link, SQLAllocHandle(SQL_HANDLE_STMT, link.connection, &link.idle));
}

/// Disconnecting also frees the statements that a stop has left.
void Close(Link& link) {
  const std::lock_guard lock(link.mutex);
  SQLEndTran(SQL_HANDLE_DBC, link.connection, SQL_ROLLBACK);
  if (link.idle != nullptr) SQLFreeHandle(SQL_HANDLE_STMT, link.idle);
  SQLDisconnect(link.connection);
  SQLFreeHandle(SQL_HANDLE_DBC, std::exchange(link.connection, nullptr));
  SQLFreeHandle(SQL_HANDLE_ENV, std::exchange(link.environment, nullptr));
}

void AppendResult(const Handle& handle, TextRows& rows) {
  SQLSMALLINT count = 0;
  handle.Check(SQLNumResultCols(handle.raw, &count));
  Buffer cell;
  while (count > 0 && handle.Check(SQLFetch(handle.raw))) {
    auto& cells = rows.emplace_back().cells;
    for (; std::ssize(cells) < count; cell.Clear()) {
      const bool is_there = handle.Get(cells.size(), SQL_C_CHAR, cell);
      cells.push_back(is_there ? std::optional<std::string>(cell.view()) : std::nullopt);
    }
  }
}

}  // namespace

bool Handle::Check(SQLRETURN result) const {
  if (!SQL_SUCCEEDED(result) && result != SQL_NO_DATA) Fail(link, SQL_HANDLE_STMT, raw);
  return result != SQL_NO_DATA;
}

void Handle::Execute(const std::string& sql) const { Check(SQLExecDirect(raw, Chars(sql), SQL_NTS)); }

bool Handle::Get(std::size_t column, SQLSMALLINT c_type, Buffer& out) const {
  const SQLLEN terminator = c_type == SQL_C_CHAR ? 1 : 0;
  for (SQLLEN room = 256;;) {
    char* start = out.Room(static_cast<std::size_t>(room + terminator));
    SQLLEN left = 0;
    if (!Check(SQLGetData(raw, static_cast<SQLUSMALLINT>(column + 1), c_type, start, room + terminator, &left)))
      return true;
    if (left == SQL_NULL_DATA) return false;
    const bool whole = left != SQL_NO_TOTAL && left <= room;
    out.Keep(start + (whole ? left : room));
    if (whole) return true;
    room = left == SQL_NO_TOTAL ? 2 * room : left - room;
  }
}

Connection::Connection(const Endpoint& endpoint, bool write, std::stop_token stop)
    : link_(new Link{.secrets = SecretsOf(endpoint.database)},
            [](Link* link) {
              if (link->connection != nullptr) Close(*link);
              delete link;
            }),
      stop_(std::move(stop)) {
  Call([text = WithDriverOptions(endpoint.database, write)](Link& link) { Open(link, text); });
  link_->quirks = &QuirksOf(Text(SQL_DBMS_NAME));
}

void Connection::SetUp(const std::vector<std::string>& init_sql) {
  for (const std::string& sql : init_sql) Run(sql);
  for (const std::string_view sql : quirks().setup) Run(std::string(sql));
}

Connection::~Connection() {
  RunAbandonable([link = std::move(link_)] { Close(*link); }, {}, stop_.stop_requested() ? kGrace : kConnectTimeout);
}

const Quirks& Connection::quirks() const { return *link_->quirks; }

void Connection::GetInfo(SQLUSMALLINT info, void* value, SQLSMALLINT size) const {
  SQLSMALLINT length = 0;
  Check(*link_, SQLGetInfo(link_->connection, info, value, size, &length));
}

std::string Connection::Text(SQLUSMALLINT info) const {
  std::array<char, 256> text{};
  GetInfo(info, text.data(), text.size());
  return text.data();
}

void Connection::Call(std::function<void(Link&)> call, SQLHSTMT statement) {
  ThrowIfStopped(stop_);
  const auto share = [link = link_](std::function<void(Link&)> work) {
    return [link, work = std::move(work)] {
      const std::shared_lock lock(link->mutex);
      if (link->connection != nullptr || link->idle == nullptr) work(*link);
    };
  };
  try {
    RunAbandonable(share(std::move(call)), stop_);
  } catch (const Error& error) {
    const auto cancel = [statement](Link& link) { SQLCancel(link.quirks->cancels_connection ? link.idle : statement); };
    if (error.kind() == ErrorKind::kCancelled && statement != nullptr) RunAbandonable(share(cancel), {}, kGrace);
    throw;
  }
}

TextRows Connection::Run(std::string sql) {
  return Ask([sql = std::move(sql)](SQLHSTMT statement) { return SQLExecDirect(statement, Chars(sql), SQL_NTS); });
}

TextRows Connection::Ask(std::function<SQLRETURN(SQLHSTMT)> ask) {
  const auto rows = std::make_shared<TextRows>();
  Statement(*this).Call([rows, ask = std::move(ask)](const Handle& handle) {
    if (!handle.Check(ask(handle.raw))) return;
    do {
      AppendResult(handle, *rows);
    } while (handle.link.quirks->engine && handle.Check(SQLMoreResults(handle.raw)));
  });
  return std::move(*rows);
}

std::optional<Error> Connection::Try(const std::function<void()>& work) {
  if (quirks().has_savepoints) Run("savepoint dbsync_try");
  std::optional<Error> refusal;
  try {
    work();
  } catch (const Error& error) {
    if (!quirks().has_savepoints || !IsRefusal(error)) throw;
    refusal = error;
    Run("rollback to savepoint dbsync_try");
  }
  if (quirks().has_savepoints) Run("release savepoint dbsync_try");
  return refusal;
}

void Connection::UseTransactions() {
  // PostgreSQL and MariaDB give a snapshot at this level. Elsewhere it may let new rows in.
  const bool strictest =
      quirks().product.empty() && (Info<SQLUINTEGER>(SQL_TXN_ISOLATION_OPTION) & SQL_TXN_SERIALIZABLE);
  Call([level = strictest ? SQL_TXN_SERIALIZABLE : SQL_TXN_REPEATABLE_READ](Link& link) {
    Check(link, SQLSetConnectAttr(link.connection, SQL_ATTR_TXN_ISOLATION, Attribute(static_cast<SQLULEN>(level)), 0));
    Check(link, SQLSetConnectAttr(link.connection, SQL_ATTR_AUTOCOMMIT, Attribute(SQL_AUTOCOMMIT_OFF), 0));
  });
}

void Connection::End(SQLSMALLINT how) {
  Call([how](Link& link) { Check(link, SQLEndTran(SQL_HANDLE_DBC, link.connection, how)); });
}

Statement::Statement(Connection& connection) : connection_(connection) {
  ThrowIfStopped(connection.stop_);
  Check(*connection.link_, SQLAllocHandle(SQL_HANDLE_STMT, connection.link_->connection, &handle_));
}

Statement::~Statement() {
  try {
    connection_.Call([handle = handle_](Link& /*link*/) { SQLFreeHandle(SQL_HANDLE_STMT, handle); });
  } catch (const Error&) {  // It was stopped, and the handle goes with the connection.
  }
}

void Statement::Call(std::function<void(const Handle&)> call) {
  connection_.Call([handle = handle_, call = std::move(call)](Link& link) { call({handle, link}); }, handle_);
}

}  // namespace dbsync::drivers::odbc
