#include "transfer/drivers/mysql/connection.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <mutex>
#include <span>

#include "core/blocking_call.h"
#include "core/strings.h"
#include "core/task_group.h"
#include "transfer/drivers/mysql/fields.h"
#include "transfer/drivers/mysql/grants.h"
#include "transfer/drivers/mysql/statement_text.h"
#include "transfer/model/failures.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::mysql {
namespace {

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

int RefuseFile(void** /*state*/, const char* /*name*/, void* /*user*/) { return 1; }
int ReadNothing(void* /*state*/, char* /*bytes*/, unsigned /*size*/) { return -1; }
void EndFile(void* /*state*/) {}
int FileError(void* /*state*/, char* message, unsigned size) {
  *fmt::format_to_n(message, size - 1, "dbsync sends no files").out = '\0';
  return CR_UNKNOWN_ERROR;
}

/// The account in such as "Access denied for user 'ann'@'%' to database 'shop'" is the one that the login matched.
Error Refusal(unsigned code, const std::string& message, const Endpoint& endpoint) {
  const std::vector<std::string_view> parts = text::Split(message, '\'');
  if (code != ER_DBACCESS_DENIED_ERROR || parts.size() != 7) return Error(ClassifyRefusal(code), message).FromServer();
  return {ErrorKind::kConnection, message,
          "Check the name, or run: " +
              GrantStatement("SELECT", {endpoint.database, ""}, fmt::format("{}@{}", parts[1], parts[3]))};
}

/// Older servers lack a collation that compares bytes, a catalog of checks, or settings that every session makes.
void RequireSupported(MYSQL* handle) {
  const bool mariadb = mariadb_connection(handle) != 0;
  const unsigned long version = mysql_get_server_version(handle);
  if (version >= (mariadb ? 10'04'00 : 8'00'17)) return;
  throw Error(ErrorKind::kConnection,
              fmt::format("{} {}.{}.{} is too old", mariadb ? "MariaDB" : "MySQL", version / 10'000,
                          version / 100 % 100, version % 100),
              "dbsync needs MySQL 8.0.17 or MariaDB 10.4, or later. Upgrade the server.");
}

/// With `patience`, no step of the connection waits longer than so many seconds.
std::shared_ptr<MYSQL> Dial(const Endpoint& endpoint, ConnectOptions options, unsigned patience) {
  static std::once_flag initialised;
  std::call_once(initialised, [] { mysql_library_init(0, nullptr, nullptr); });
  std::shared_ptr<MYSQL> owner(mysql_init(nullptr), mysql_close);
  MYSQL* handle = owner.get();
  const auto set = [&](mysql_option option, auto value) { mysql_options(handle, option, &value); };
  const auto text = [](const std::string& value) { return value.empty() ? nullptr : value.c_str(); };
  set(MYSQL_OPT_CONNECT_TIMEOUT, patience > 0 ? patience : options.timeout);
  if (patience > 0) set(MYSQL_OPT_READ_TIMEOUT, patience);
  set(MYSQL_OPT_PROTOCOL, !options.host.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET);
  set(MYSQL_OPT_MAX_ALLOWED_PACKET, std::size_t{1} << 30U);
  set(MYSQL_OPT_LOCAL_INFILE, 1U);
  mysql_set_local_infile_handler(handle, RefuseFile, ReadNothing, EndFile, FileError, nullptr);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (options.wants_tls)
    mysql_ssl_set(handle, text(options.key), text(options.certificate), text(options.ca), nullptr, nullptr);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(options.verifies_tls));
  if (mysql_real_connect(handle, text(options.host), endpoint.user.c_str(), endpoint.password.c_str(),
                         text(endpoint.database), options.port, text(options.socket), CLIENT_FOUND_ROWS) == nullptr) {
    if (options.wants_tls && !options.requires_tls && mysql_errno(handle) == CR_SSL_CONNECTION_ERROR) {
      options.wants_tls = false;
      return Dial(endpoint, options, patience);
    }
    throw Refusal(mysql_errno(handle), mysql_error(handle), endpoint);
  }
  RequireSupported(handle);
  if (options.requires_tls && mysql_get_ssl_cipher(handle) == nullptr) {
    throw Error(ErrorKind::kConnection, "the server does not offer TLS", "Turn it on there, or set ssl-mode=disabled.");
  }
  return owner;
}

/// Notices a peer that has vanished within two minutes, rather than the system's two hours.
void KeepAlive(int socket) {
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 30), std::pair(TCP_KEEPINTVL, 10), std::pair(TCP_KEEPCNT, 6)}) {
    setsockopt(socket, IPPROTO_TCP, option, &value, sizeof(value));
  }
}

Error ServerError(unsigned code, const std::string& message) {
  constexpr std::string_view kAtRow = " at row ";
  const std::size_t at = message.rfind(kAtRow);
  const std::int64_t row =
      at == std::string::npos ? 0 : text::ToInteger(message.substr(at + kAtRow.size())).value_or(0);
  if (row < 1) return Error(Classify(code), message).FromServer();
  return Error(Classify(code), message.substr(0, at)).AtRow(row - 1).FromServer();
}

/// The table in such as "SELECT command denied to user 'ann'@'host' for table 't'". MariaDB prints `db`.`t` there. For
/// MySQL, the database is the one that the statement puts before it, if any.
TableName DeniedTable(const std::string& message, std::string_view sql, const std::string& database) {
  const std::string group = Parenthesised(message.substr(message.rfind(" table ") + 1));
  const Tokens words = SplitGroup(group).at(0);
  const std::string name = NameOf(words.back());
  if (words.size() > 3) return {NameOf(words[1]), name};
  const std::size_t end = sql.find("`." + Enclose(name, '`'));
  if (end == std::string_view::npos || end == 0) return {database, name};
  const std::size_t start = sql.rfind('`', end - 1) + 1;
  return {std::string(sql.substr(start, end - start)), name};
}

}  // namespace

ConnectOptions::ConnectOptions(const Endpoint& endpoint) {
  const auto option = [&](const std::string& name) {
    return endpoint.options.contains(name) ? endpoint.options.at(name) : "";
  };
  socket = option("socket");
  host = socket.empty() ? endpoint.host : "";
  port = static_cast<unsigned>(text::ToInteger(endpoint.port).value_or(3306));
  timeout = static_cast<unsigned>(text::ToInteger(option("connect_timeout")).value_or(kConnectTimeout.count()));
  ca = option("ssl-ca");
  certificate = option("ssl-cert");
  key = option("ssl-key");
  const std::string mode = option("ssl-mode");
  verifies_tls = mode.starts_with("verify") || (mode.empty() && !ca.empty());
  requires_tls = verifies_tls || mode == "required" || (mode.empty() && !certificate.empty());
  wants_tls = requires_tls || (mode != "disabled" && !host.empty());
}

std::vector<std::string> SessionSettings(const Endpoint& endpoint, Flavour flavour) {
  std::vector<std::string> statements = endpoint.init_sql;
  // These locks cannot be shared, so each session takes one with its own id in the name.
  if (endpoint.session_mark)
    statements.push_back(
        fmt::format("select get_lock(concat('dbsync {} ', connection_id()), 0)", *endpoint.session_mark));
  statements.push_back(fmt::format(
      "set names utf8mb4, session time_zone = '+00:00', sql_mode = "
      "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,"
      "NO_ENGINE_SUBSTITUTION', autocommit = 1, completion_type = 0, foreign_key_checks = 1, unique_checks = 1, "
      "sql_notes = 1,"
      " sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, sql_safe_updates = 0, "
      "sql_big_selects = 1, sql_quote_show_create = 1,"
      " net_read_timeout = 86400, net_write_timeout = 86400, wait_timeout = 604800, lock_wait_timeout = {0},"
      " innodb_lock_wait_timeout = {0}, tmp_table_size = 67108864, max_heap_table_size = 67108864, "
      "group_concat_max_len = 67108864, {1}",
      kLockTimeout.count(),
      flavour == Flavour::kMariaDb ? "max_statement_time = 0, max_error_count = 65535, idle_transaction_timeout = 0,"
                                     " idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
                                   : "max_execution_time = 0, information_schema_stats_expiry = 0"));
  return statements;
}

ErrorKind Classify(unsigned code) {
  constexpr unsigned kMariaDbConnectionKilled = 1927;
  switch (code) {
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SSL_CONNECTION_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_NET_READ_ERROR:
    case ER_LOCK_DEADLOCK:
    case ER_CHECKREAD:
    case ER_TABLE_DEF_CHANGED:
    case kMariaDbConnectionKilled:
      return ErrorKind::kTransient;
    // These are the server's trouble, and no reason to leave out an index.
    case ER_DISK_FULL:
    case ER_ERROR_ON_WRITE:
    case ER_RECORD_FILE_FULL:
    case ER_TEMP_FILE_WRITE_FAILURE:
    case ER_OUTOFMEMORY:
    case ER_OUT_OF_RESOURCES:
      return ErrorKind::kConnection;
    case ER_DUP_ENTRY:
    case ER_DUP_ENTRY_WITH_KEY_NAME:
      return ErrorKind::kDuplicate;
    default:
      return ErrorKind::kData;
  }
}

ErrorKind ClassifyRefusal(unsigned code) {
  return code == CR_SERVER_LOST || code == CR_SERVER_GONE_ERROR ? ErrorKind::kTransient : ErrorKind::kConnection;
}

class Connection::Reader final : public RowReader {
 public:
  Reader(Connection& connection, bool whole)
      : connection_(connection), whole_(whole), result_(mysql_use_result(connection.handle_.get()), mysql_free_result) {
    if (!result_) connection_.Fail();
  }
  ~Reader() override {
    if (result_) connection_.breaker_.Break();  // Freeing the result would read it to its end.
  }

  bool Next(RowBatch& batch) override {
    batch.Clear();
    while (result_ && !batch.full()) {
      MYSQL_ROW cells = mysql_fetch_row(result_.get());
      if (cells == nullptr) {
        if (mysql_errno(connection_.handle_.get()) != 0) connection_.Fail();
        const bool computes_large_values = std::ranges::any_of(
            std::span(result_->fields, result_->field_count),
            [](const MYSQL_FIELD& field) { return field.org_name_length == 0 && field.length >= 1U << 24U; });
        result_.reset();
        connection_.busy_ = false;
        if (whole_) connection_.RequireWholeValues(computes_large_values);
        break;
      }
      const unsigned long* sizes = mysql_fetch_lengths(result_.get());
      batch.BeginRow();
      for (unsigned i = 0; i < result_->field_count; ++i)
        batch.AddCell(cells[i] == nullptr ? Cell() : std::string_view(cells[i], sizes[i]));
      batch.EndRow();
    }
    return !batch.empty();
  }

 private:
  Connection& connection_;
  bool whole_;
  Result result_;
};

struct Connection::Upload {
  const Fill& fill;
  Buffer piece;
  std::size_t sent = 0;
  bool more = true;
  std::exception_ptr failure;

  static int Begin(void** state, const char* /*name*/, void* upload) {
    *state = upload;
    return 0;
  }

  static int Read(void* state, char* bytes, unsigned size) {
    Upload& self = *static_cast<Upload*>(state);
    try {
      while (self.sent == self.piece.size() && self.more) {
        self.piece.Clear();
        self.sent = 0;
        self.more = self.fill(self.piece);
      }
    } catch (...) {
      self.failure = std::current_exception();  // It cannot travel through the C library.
      return -1;
    }
    const std::size_t count = self.piece.view().copy(bytes, size, self.sent);
    self.sent += count;
    return static_cast<int>(count);
  }
};

Connection::Connection(const Endpoint& endpoint, const std::stop_token& stop)
    : endpoint_(endpoint),
      stop_(stop),
      handle_(Abandonable(stop, [endpoint] { return Dial(endpoint, ConnectOptions(endpoint), 0); })),
      flavour_(mariadb_connection(handle_.get()) != 0 ? Flavour::kMariaDb : Flavour::kMysql),
      id_(mysql_thread_id(handle_.get())),
      on_stop_(stop, [this] { Interrupt(); }),
      breaker_(mysql_get_socket(handle_.get()), stop) {
  KeepAlive(breaker_.socket());
  for (const std::string& sql : SessionSettings(endpoint, flavour_)) Run(sql);
}

/// The server notices a closed socket only when it next uses it.
void Connection::Interrupt() {
  if (!busy_) return;
  killer_ = std::jthread([this] {
    try {
      mysql_query(Dial(endpoint_, ConnectOptions(endpoint_), 1).get(), fmt::format("kill {}", id_).c_str());
    } catch (const Error&) {  // A server that cannot be reached ends the session by its own keepalive.
    }
  });
}

void Connection::Send(const std::string& sql) {
  busy_ = true;
  ThrowIfStopped(stop_);
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) == 0) return;
  if (!stop_.stop_requested()) busy_ = false;
  Fail(sql);
}

TextRows Connection::Run(const std::string& sql) {
  Send(sql);
  TextRows rows;
  const unsigned count = mysql_field_count(handle_.get());
  if (count > 0) {
    Reader reader(*this, false);
    ForEachRow(reader, [&](Row row) {
      auto& cells = rows.emplace_back().cells;
      while (cells.size() < count) cells.emplace_back(row.Take());
    });
  }
  busy_ = false;
  return rows;
}

std::uint64_t Connection::WriteLeniently(const std::string& sql) {
  ++writes_;
  Run(sql);
  return mysql_affected_rows(handle_.get());
}

std::uint64_t Connection::Write(const std::string& sql, unsigned blanks) {
  const std::uint64_t affected = WriteLeniently(sql);
  unsigned unexplained = mysql_warning_count(handle_.get());
  if (unexplained == blanks) return affected;
  for (const TextRow& warning : Run("show warnings")) {
    const auto code = static_cast<unsigned>(warning.Number(1));
    if (code == WARN_DATA_TRUNCATED && blanks > 0) {
      --blanks;
    } else if (code != ER_BINLOG_UNSAFE_STATEMENT && code != ER_WARN_DEPRECATED_SYNTAX) {
      throw ServerError(code, warning[2]);
    }
    --unexplained;
  }
  if (unexplained == blanks) return affected;
  throw Error(ErrorKind::kData, "the server changed a value, and kept no warning that says which",
              "Raise its max_error_count.");
}

std::optional<std::string> Connection::TryRun(const std::string& sql) {
  return TryExecute([&] { Run(sql); });
}

std::unique_ptr<RowReader> Connection::Stream(const std::string& sql, bool whole) {
  Send(sql);
  return std::make_unique<Reader>(*this, whole);
}

/// The server gives NULL or '' for a JSON document or a function's result that is too large, with just a warning.
void Connection::RequireWholeValues(bool computes_large_values) {
  const unsigned raised = mysql_warning_count(handle_.get());
  if (raised == 0) return;
  const TextRows warnings = Run("show warnings");
  for (const TextRow& warning : warnings) {
    if (warning.Number(1) != ER_WARN_ALLOWED_PACKET_OVERFLOWED && warning.Number(1) != ER_CUT_VALUE_GROUP_CONCAT)
      continue;
    throw Error(ErrorKind::kData, "the server cannot send a whole value: " + warning[2],
                "Nothing was changed. Raise max_allowed_packet on the server, or leave out the column.");
  }
  // The server keeps only the first warnings, and its count of them stops at 16 bits.
  if (computes_large_values && (raised > warnings.size() || raised == UINT16_MAX)) {
    throw Error(ErrorKind::kData, "the query raises too many warnings to tell whether a large value was truncated",
                "Nothing was changed. Fix the where, transform or query that raises them, or raise max_error_count.");
  }
}

std::vector<Column> Connection::Describe(const std::string& sql) {
  const auto describe = [&] {
    Send(sql + " limit 0");
    Result result(mysql_store_result(handle_.get()), mysql_free_result);
    if (!result) Fail();
    busy_ = false;
    return result;
  };
  const Result result = describe();
  const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
  Result unconverted(nullptr, mysql_free_result);
  if (std::ranges::any_of(
          fields, [&](const MYSQL_FIELD& field) { return TypeOf(field, field, flavour_).kind == Kind::kText; })) {
    Run("set character_set_results = null");
    unconverted = describe();
    Run("set character_set_results = utf8mb4");
  }
  std::vector<Column> columns;
  for (MYSQL_FIELD field : fields) {
    if (flavour_ == Flavour::kMysql) AllowForReplace(field, sql);
    const MYSQL_FIELD& own = unconverted ? *mysql_fetch_field(unconverted.get()) : field;
    columns.push_back({.name = field.name, .type = TypeOf(field, own, flavour_)});
  }
  return columns;
}

std::uint64_t Connection::LoadData(const std::string& sql, const Fill& fill) {
  Upload upload{fill};
  mysql_set_local_infile_handler(handle_.get(), Upload::Begin, Upload::Read, EndFile, FileError, &upload);
  const std::shared_ptr<void> restore(nullptr, [&](void*) {
    mysql_set_local_infile_handler(handle_.get(), RefuseFile, ReadNothing, EndFile, FileError, nullptr);
  });
  try {
    return Write(sql);
  } catch (const Error&) {
    if (!upload.failure) throw;
    breaker_.Break();  // The server's answer is unread, and it took the rows so far for all.
    std::rethrow_exception(upload.failure);
  }
}

bool Connection::IsEncrypted() const { return mysql_get_ssl_cipher(handle_.get()) != nullptr; }

void Connection::Fail(std::string_view sql) {
  ThrowIfStopped(stop_);
  const unsigned code = last_error_ = mysql_errno(handle_.get());
  const std::string message = mysql_error(handle_.get());
  const std::size_t verb_end = message.find(" command denied to user ");
  const bool is_denial = code == ER_TABLEACCESS_DENIED_ERROR || code == ER_COLUMNACCESS_DENIED_ERROR;
  if (sql.empty() || !is_denial || verb_end == std::string::npos) throw ServerError(code, message);
  // The message holds names alone. Its host is the client's, which need not be the account's.
  throw Error(Classify(code), message,
              "Run: " + GrantStatement(message.substr(0, verb_end), DeniedTable(message, sql, endpoint_.database),
                                       Run("select current_user()").at(0)[0]));
}

}  // namespace dbsync::drivers::mysql
