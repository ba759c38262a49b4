#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <thread>
#include <unordered_map>

#include "core/error.h"
#include "service/store/connection.h"
#include "service/store/private_file.h"

namespace dbsync::service::store {
namespace {

namespace fs = std::filesystem;

constexpr StoreDialect kSqlite = {.now = "CAST((julianday('now') - 2440587.5) * 86400000 AS BIGINT)",
                                  .serial = "INTEGER PRIMARY KEY AUTOINCREMENT",
                                  .blob = "BLOB",
                                  .begin = "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
                                  .begin_durable = "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
                                  .roll_back = "SAVEPOINT if_none; ROLLBACK",
                                  .is_local = true};
constexpr std::int64_t kApplicationId = 0x64627379;  // "dbsy"
constexpr std::chrono::seconds kLongestWait(5);

// SQLite's own handler backs off to 100 ms, which would starve a writer and delay a due run.
int WaitWhileBusy(void* /*unused*/, int attempts) {
  constexpr std::chrono::milliseconds kPause(1);
  std::this_thread::sleep_for(kPause);
  return attempts * kPause < kLongestWait ? 1 : 0;
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

struct Binder {
  sqlite3_stmt* statement;
  int index;

  // SQLite takes a null pointer for NULL.
  static const char* Data(std::string_view text) { return text.empty() ? "" : text.data(); }

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, Data(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, Data(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }
};

SqlRow ReadRow(sqlite3_stmt* statement) {
  std::vector<std::optional<std::string>> cells(sqlite3_column_count(statement));
  for (int i = 0; i < std::ssize(cells); ++i) {
    if (const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, i))) {
      cells[i].emplace(bytes, sqlite3_column_bytes(statement, i));
    }
  }
  return SqlRow(std::move(cells));
}

// A node is present while it holds a lock on its own byte of an empty file; the kernel drops it when the node dies.
struct flock ByteOf(std::int64_t node, short type) {  // NOLINT(google-runtime-int): flock's own type.
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = node, .l_len = 1};
}

class SqliteConnection final : public Connection {
 public:
  explicit SqliteConnection(fs::path path) : path_(std::move(path)) {
    // Closing a second descriptor of a file in use would drop SQLite's locks on it.
    if (std::error_code unknown; !fs::exists(path_, unknown)) const PrivateFile created(path_);
    sqlite3* database = nullptr;
    const int result = sqlite3_open_v2(path_.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(database);
    Check(result);
    sqlite3_busy_handler(database, WaitWhileBusy, nullptr);
  }

  const StoreDialect& dialect() const override { return kSqlite; }

  int Version() override {
    SqlRow row = Query(
                     "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
                     " FROM pragma_user_version, pragma_application_id")
                     .at(0);
    const auto version = static_cast<int>(row.Number());
    if (row.Number() != kApplicationId && row.Flag()) {
      throw Error(ErrorKind::kConnection, "this database is not a store made by dbsync",
                  "Name a new file with --store.");
    }
    return version;
  }

  void BeginMigration() override { Execute(kSqlite.begin); }

  void SetVersion(int version) override {
    Execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, version));
  }

  void Join(std::int64_t node) override {
    std::error_code not_the_owner;
    fs::permissions(path_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, not_the_owner);
    nodes_.emplace(fs::canonical(path_).string() + "-nodes");
    struct flock lock = ByteOf(node, F_RDLCK);
    if (fcntl(nodes_->descriptor(), F_OFD_SETLK, &lock) != 0) {
      throw Error(ErrorKind::kConnection, "its file system has no locks", "Keep the store on a local disk.");
    }
    // When two processes change the journal mode at once, one is refused without a call to the busy handler.
    const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
    int result = SQLITE_BUSY;
    while (result == SQLITE_BUSY && std::chrono::steady_clock::now() < deadline) {
      result = sqlite3_exec(database_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    }
    Check(result);
    Execute("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -512");
  }

  bool IsPresent(std::int64_t node) override {
    struct flock lock = ByteOf(node, F_WRLCK);
    return fcntl(nodes_->descriptor(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, Releaser<sqlite3_finalize>>;

  SqlRows RunQuery(const std::string& sql, const SqlArguments& arguments) override {
    const std::unique_ptr<sqlite3_stmt, Releaser<sqlite3_reset>> statement(Prepare(sql));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const int index = sqlite3_bind_parameter_index(statement.get(), fmt::format("${}", i + 1).c_str());
      Check(std::visit(Binder{statement.get(), index}, arguments[i].value()));
    }
    SqlRows rows;
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement.get())) == SQLITE_ROW) rows.push_back(ReadRow(statement.get()));
    if (result != SQLITE_DONE) Check(result);
    return rows;
  }

  void RunScript(const std::string& script) override {
    Check(sqlite3_exec(database_.get(), script.c_str(), nullptr, nullptr, nullptr));
  }

  sqlite3_stmt* Prepare(const std::string& sql) {
    Statement& statement = statements_[sql];
    if (!statement) {
      sqlite3_stmt* prepared = nullptr;
      Check(sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared, nullptr));
      statement.reset(prepared);
    }
    return statement.get();
  }

  void Check(int result) const {
    if (result == SQLITE_OK) return;
    const bool is_damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
    throw Error(ErrorKind::kConnection, sqlite3_errmsg(database_.get()),
                is_damaged ? "Restore the file, or remove it to start with an empty store." : "");
  }

  const fs::path path_;
  std::optional<PrivateFile> nodes_;
  std::unique_ptr<sqlite3, Releaser<sqlite3_close>> database_;
  std::unordered_map<std::string, Statement> statements_;
};

}  // namespace

std::unique_ptr<Connection> ConnectToSqliteStore(const Endpoint& endpoint) {
  return std::make_unique<SqliteConnection>(endpoint.database);
}

}  // namespace dbsync::service::store
