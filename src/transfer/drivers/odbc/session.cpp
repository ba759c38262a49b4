#include "transfer/drivers/odbc/session.h"

#include <fmt/format.h>

#include <set>

#include "core/strings.h"
#include "transfer/drivers/odbc/catalog.h"
#include "transfer/drivers/odbc/paging.h"
#include "transfer/drivers/odbc/record.h"
#include "transfer/drivers/sqlite/survey.h"
#include "transfer/model/digest.h"

namespace dbsync::odbc {
namespace {

std::unique_ptr<Product> ProductFor(const Product::Context& context) {
  const std::optional<Engine> engine = context.dialect.quirks().engine;
  if (engine == Engine::kPostgres) return PostgresProduct(context);
  if (engine == Engine::kMysql) return MysqlProduct(context);
  return engine == Engine::kSqlite ? SqliteProduct(context) : std::make_unique<Product>();
}

}  // namespace

OdbcSession::OdbcSession(std::unique_ptr<Connection> connection, const OdbcDialect& dialect, const Database& database,
                         const Endpoint& endpoint, const Access& access)
    : connection_(std::move(connection)),
      dialect_(dialect),
      quirks_(dialect.quirks()),
      database_(database),
      product_(ProductFor({*connection_, dialect, endpoint, access})) {
  if (!quirks_.embedded) connection_->UseTransactions();
}

OdbcSession::~OdbcSession() {
  try {
    if (!undo_.empty()) Rollback();
  } catch (const Error&) {  // The added columns stay, empty, and the next run fills them.
  }
}

std::unique_ptr<RowReader> OdbcSession::Read(const std::string& sql, const std::vector<Column>& columns) {
  const std::string query = quirks_.reads_records ? SelectRecords(sql) : sql;
  return ReadPages(*connection_, columns,
                   quirks_.paging == Paging::kCursor ? ByCursor(*connection_, query) : AtOnce(query));
}

std::unique_ptr<RowReader> OdbcSession::Scan(const Dialect& dialect, const Scope& scope, std::string_view condition) {
  // Only one statement sees one state of a table that has no snapshots.
  if (quirks_.paging != Paging::kRanges || !scope.table.stored || !scope.table.transactional)
    return Session::Scan(dialect, scope, condition);
  return ReadPages(*connection_, scope.columns, ByRanges(*this, dialect_, scope, condition));
}

std::vector<Column> OdbcSession::Describe(const std::string& sql) {
  std::vector<Column> columns = DescribeQuery(*connection_, dialect_, sql);
  product_->Amend(sql, columns);
  return columns;
}

void OdbcSession::InferTypes(Scope& scope, const std::vector<std::size_t>& columns) {
  sqlite::InferTypes(*this, dialect_, scope, columns);  // Only SQLite's types are ever in doubt.
}

void OdbcSession::Pin(const std::vector<TableName>& tables) {
  for (const TableName& table : tables) connection_->Run("select 1 from " + dialect_.Name(table) + " where 1 = 0");
}

void OdbcSession::BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) {
  if (holds_file_) return;
  quirks_.embedded ? static_cast<void>(connection_->Run("begin")) : connection_->Rollback();
  product_->BeginSnapshot(queries);
  Pin(tables);
}

void OdbcSession::EndSnapshot() {
  if (holds_file_) return;
  quirks_.embedded ? static_cast<void>(connection_->Run("rollback")) : connection_->Rollback();
}

void OdbcSession::LockFile() {
  connection_->Run("begin immediate");
  connection_->Run("pragma defer_foreign_keys = on");
  holds_file_ = true;
}

// Shards take turns: their locks are those of a whole run.
void OdbcSession::Lock(const std::vector<TableName>& tables, const std::string& /*part*/) {
  product_->Lock(tables);
  if (quirks_.embedded) return LockFile();
  if (quirks_.lock.empty()) return;
  for (const TableName& table : std::set(tables.begin(), tables.end())) {
    const std::string name = dialect_.Name(table);
    const std::string sql = fmt::format(fmt::runtime(quirks_.lock), FastHash("dbsync " + name) / 2, Signature(name));
    if (!connection_->Run(sql).at(0).Flag(0))
      throw Error(ErrorKind::kData, "another dbsync run is still writing to these tables",
                  "Run again when it has ended.");
  }
  connection_->Commit();
}

std::optional<Error> OdbcSession::Try(const std::function<void()>& work) {
  if (quirks_.has_savepoints) connection_->Run("savepoint dbsync_try");
  std::optional<Error> refusal;
  try {
    work();
  } catch (const Error& error) {
    if (!quirks_.has_savepoints || (error.kind() != ErrorKind::kData && error.kind() != ErrorKind::kDuplicate)) throw;
    refusal = error;
    connection_->Run("rollback to savepoint dbsync_try");
  }
  if (quirks_.has_savepoints) connection_->Run("release savepoint dbsync_try");
  return refusal;
}

}  // namespace dbsync::odbc
