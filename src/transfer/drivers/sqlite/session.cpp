#include "transfer/drivers/sqlite/session.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "core/strings.h"
#include "transfer/drivers/sqlite/database.h"
#include "transfer/drivers/sqlite/snapshot.h"
#include "transfer/drivers/sqlite/transaction.h"
#include "transfer/ports/queries.h"

namespace dbsync::drivers::sqlite {
namespace {

/// A destination that is only compared, and has no file yet, is an empty one.
std::string FileFor(const std::string& path, const Access& access) {
  return access.is_dest && !access.write && !std::filesystem::exists(path) ? ":memory:" : path;
}

}  // namespace

SqliteSession::SqliteSession(const Endpoint& endpoint, const Access& access, SqliteDialect& dialect,
                             const std::stop_token& stop)
    : endpoint_(endpoint), dialect_(dialect), connection_(FileFor(endpoint.database, access), access.write, stop) {
  for (const std::string& sql : endpoint.init_sql) connection_.Run(sql);
  dialect.Register(connection_.handle());
}

std::unique_ptr<RowReader> SqliteSession::Read(const std::string& sql, const std::vector<Column>& /*columns*/) {
  return std::make_unique<Statement>(connection_, sql);
}

Listing SqliteSession::List(const std::vector<std::string>& /*schemas*/) {
  dialect_.SetEncoding(EncodingOf(connection_));
  return {.identity = IdentityOf(endpoint_.database), .path = {""}, .tables = ListTables(query_)};
}

std::vector<Table> SqliteSession::DescribeTables(const std::vector<TableName>& tables) {
  return sqlite::DescribeTables(connection_, tables);
}

Column SqliteSession::DescribeType(const TypeRequest& request) {
  const Type type = TypeOf(request.name == "enum" || request.name == "array" ? "text" : request.name);
  return {.type = type.kind == Kind::kInteger ? TypeOf("integer") : type};  // Only by that name can it number the rows.
}

std::vector<Column> SqliteSession::DescribeQuery(const std::string& sql) {
  // SQLite takes a quoted name that is no column for a string. Views and triggers may rely on that; a contract may not.
  const auto allow_strings = [](sqlite3* handle) { sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 1, nullptr); };
  const std::unique_ptr<sqlite3, decltype(allow_strings)> strict(connection_.handle(), allow_strings);
  sqlite3_db_config(strict.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  const Statement statement(connection_, sql);
  std::vector<Column> columns;
  for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i) {
    const char* declared = sqlite3_column_decltype(statement.handle(), i);
    columns.push_back(
        {.name = sqlite3_column_name(statement.handle(), i), .type = TypeOf(declared == nullptr ? "" : declared)});
  }
  return columns;
}

std::unique_ptr<Snapshot> SqliteSession::BeginSnapshot(const std::vector<TableName>& /*tables*/,
                                                       const std::vector<std::string>& /*queries*/) {
  return std::make_unique<FileSnapshot>(query_, locked_);
}

Cuts SqliteSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  const Column address{.name = "_rowid_", .type = TypeOf("integer"), .sql = "_rowid_", .nullable = false};
  const bool has_addresses =
      connection_
          .Run(fmt::format("select type = 'table' and not wr from pragma_table_list({}) where schema = 'main'",
                           Enclose(scope.table.name.name, '\'')))
          .at(0)
          .Flag(0);
  const bool is_hidden = std::ranges::any_of(scope.table.columns,
                                             [&](const Column& column) { return Lower(column.name) == address.name; });
  return has_addresses && !is_hidden ? CutAtKeys(*this, dialect_, scope, address, shares) : Cuts();
}

void SqliteSession::Lock(const LockRequest& request) {
  checks_foreign_keys_ = EnforceKeysIfNeeded(query_, request);
  connection_.Run("begin immediate");
  connection_.Run("pragma defer_foreign_keys = on");
  connection_.SetPatient(false);
  locked_ = true;
}

std::unique_ptr<ChangeWriter> SqliteSession::BeginWrite(const WriteRequest& request) {
  return std::make_unique<Transaction>(connection_, dialect_, loader_, checks_foreign_keys_, request.without_triggers);
}

}  // namespace dbsync::drivers::sqlite
