#include "transfer/drivers/sqlite/connection.h"

#include <sqlite3.h>

#include <thread>

#include "core/error.h"
#include "core/task_group.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/failures.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::sqlite {
namespace {

constexpr std::chrono::milliseconds kBusyPause(5);
constexpr int kStepsBetweenChecks = 10'000;

}  // namespace

Value ValueOf(sqlite3_value* value) {
  const auto view = [&](const void* bytes) {
    return bytes == nullptr ? ""
                            : std::string_view(static_cast<const char*>(bytes),
                                               static_cast<std::size_t>(sqlite3_value_bytes(value)));
  };
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return Value::Of(Kind::kInteger, sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return Value::Float(sqlite3_value_double(value));
    case SQLITE_TEXT:
      return Value::RawText(view(sqlite3_value_text(value)));
    case SQLITE_BLOB:
      return Value::Of(Kind::kBytes, view(sqlite3_value_blob(value)));
    default:
      return {};
  }
}

Connection::Connection(const std::string& path, bool write, std::stop_token stop)
    : stop_(std::move(stop)), handle_(nullptr, sqlite3_close_v2) {
  if (sqlite3_libversion_number() < 3'037'000)
    throw Error(ErrorKind::kConnection, std::string("SQLite ") + sqlite3_libversion() + " is too old",
                "dbsync needs 3.37 or later.");
  // A reader too asks for write access, which it never uses: only so can SQLite undo a crashed writer's journal.
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(
      path.c_str(), &handle, SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | (write ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK)
    throw Error(ErrorKind::kConnection, sqlite3_errmsg(handle),
                "Check the path, and who may use the file and its folder.");
  sqlite3_extended_result_codes(handle, 1);
  sqlite3_busy_handler(
      handle, [](void* self, int attempts) { return static_cast<Connection*>(self)->KeepWaiting(attempts) ? 1 : 0; },
      this);
  sqlite3_progress_handler(
      handle, kStepsBetweenChecks,
      [](void* self) { return static_cast<Connection*>(self)->stop_.stop_requested() ? 1 : 0; }, this);
  sqlite3_collation_needed(handle, this, [](void* self, sqlite3* /*handle*/, int /*encoding*/, const char* name) {
    static_cast<Connection*>(self)->StandInForCollation(name);
  });
  Run(write ? "pragma cache_size = -32768" : "pragma query_only = on");
}

// Without the collation, SQLite will not even count the table's rows. Scans never compare, and all else must fail.
void Connection::StandInForCollation(const char* name) {
  // A UTF-16 file asks for the built-in ones too, and then makes do with their UTF-8 forms.
  if (text::Lower(name) == "nocase" || text::Lower(name) == "rtrim") return;
  StandIn& stand_in = stand_ins_.emplace_back(StandIn{name, this});
  sqlite3_create_collation(handle(), name, SQLITE_UTF8, &stand_in, [](void* data, int, const void*, int, const void*) {
    const auto* used = static_cast<const StandIn*>(data);
    used->connection->missed_collation_ = used->name;
    return 1;
  });
}

void Connection::CheckCollations() const {
  if (missed_collation_.empty()) return;
  throw Error(
      ErrorKind::kConnection,
      "this needs the collation " + missed_collation_ + ", which only the file's application has",
      "Nothing was changed. dbsync can read such a column, but can neither filter on it nor write to an index on it.");
}

bool Connection::KeepWaiting(int attempts) {
  if (!patient_ || stop_.stop_requested() || attempts * kBusyPause > kLockTimeout) return false;
  std::this_thread::sleep_for(kBusyPause);
  return true;
}

TextRows Connection::Run(const std::string& sql) {
  TextRows rows;
  for (Statement statement(*this, sql); statement.Step();) {
    auto& cells = rows.emplace_back().cells;
    for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.handle(), i));
      cells.push_back(text == nullptr ? std::nullopt : std::optional<std::string>(text));
    }
  }
  return rows;
}

std::optional<std::string> Connection::TryRun(const std::string& sql) {
  return TryExecute([&] { Run(sql); });
}

void Connection::Fail() const {
  ThrowIfStopped(stop_);
  CheckCollations();
  const int code = sqlite3_extended_errcode(handle());
  const int primary = code % 256;
  ErrorKind kind = ErrorKind::kConnection;
  if (primary == SQLITE_ERROR || primary == SQLITE_CONSTRAINT || primary == SQLITE_MISMATCH || primary == SQLITE_TOOBIG)
    kind = ErrorKind::kData;
  if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY) kind = ErrorKind::kDuplicate;
  Error error(kind, sqlite3_errmsg(handle()));
  if (kind != ErrorKind::kConnection) error.FromServer();
  throw Error(error);
}

Statement::Statement(Connection& connection, const std::string& sql)
    : connection_(connection), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  const char* rest = nullptr;
  if (sqlite3_prepare_v2(connection.handle(), sql.c_str(), -1, &handle, &rest) != SQLITE_OK) connection.Fail();
  handle_.reset(handle);
  if (*rest != '\0') throw Error(ErrorKind::kData, "the SQL holds a second statement");
}

bool Statement::Step() {
  const int status = sqlite3_step(handle());
  if (status != SQLITE_ROW && status != SQLITE_DONE) connection_.Fail();
  connection_.CheckCollations();
  return status == SQLITE_ROW;
}

bool Statement::Next(RowBatch& batch) {
  batch.Clear();
  const int count = sqlite3_column_count(handle());
  while (!ended_ && !batch.full()) {
    ended_ = !Step();
    if (ended_) break;
    batch.BeginRow();
    for (int i = 0; i < count; ++i) {
      const Value value = ValueOf(sqlite3_column_value(handle(), i));
      if (value.kind == Kind::kNull) {
        batch.AddCell(std::nullopt);
        continue;
      }
      AppendStored(value, batch.BeginCell());
      batch.EndCell();
    }
    batch.EndRow();
  }
  return !batch.empty();
}

void Statement::Bind(Row row, std::size_t count, std::size_t skip) {
  static const Type any;
  const auto decode = TaggedCodec().decode;
  Buffer unused;
  for (auto parameter = static_cast<int>(skip) + 1; count > 0; --count, ++parameter) {
    const Cell cell = row.Take();
    const Value value = cell ? decode(*cell, any, unused) : Value();
    int status = SQLITE_OK;
    if (value.kind == Kind::kInteger) {
      status = sqlite3_bind_int64(handle(), parameter, value.integer);
    } else if (value.kind == Kind::kFloat) {
      status = sqlite3_bind_double(handle(), parameter, value.real);
    } else if (value.kind == Kind::kText) {
      status =
          sqlite3_bind_text64(handle(), parameter, value.bytes.data(), value.bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
    } else if (value.kind == Kind::kBytes) {
      status = sqlite3_bind_blob64(handle(), parameter, value.bytes.data(), value.bytes.size(), SQLITE_STATIC);
    } else {
      status = sqlite3_bind_null(handle(), parameter);
    }
    if (status != SQLITE_OK) connection_.Fail();
  }
}

std::uint64_t Statement::Execute() {
  Step();
  sqlite3_reset(handle());
  return static_cast<std::uint64_t>(sqlite3_changes(connection_.handle()));
}

}  // namespace dbsync::drivers::sqlite
