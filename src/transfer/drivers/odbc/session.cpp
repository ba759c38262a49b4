#include "transfer/drivers/odbc/session.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "transfer/drivers/odbc/reader.h"
#include "transfer/drivers/odbc/record.h"
#include "transfer/drivers/odbc/transaction.h"

namespace dbsync::drivers::odbc {
namespace {

std::unique_ptr<Product> ProductFor(const Product::Context& context) {
  const std::optional<Engine> engine = context.dialect.quirks().engine;
  if (engine == Engine::kPostgres) return PostgresProduct(context);
  if (engine == Engine::kMysql) return MysqlProduct(context);
  return engine == Engine::kSqlite ? SqliteProduct(context) : nullptr;
}

}  // namespace

OdbcSession::OdbcSession(std::unique_ptr<Connection> connection, const OdbcDialect& dialect, const Database& database,
                         const Endpoint& endpoint, const Access& access)
    : connection_(std::move(connection)),
      dialect_(dialect),
      quirks_(dialect.quirks()),
      endpoint_(endpoint),
      product_(ProductFor({*connection_, dialect, endpoint, access})),
      loader_(*connection_, dialect, database) {
  if (!quirks_.embedded) connection_->UseTransactions();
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

Listing OdbcSession::List(const std::vector<std::string>& /*schemas*/) {
  Listing listing = ListTables(*connection_, dialect_, endpoint_.Display());
  if (product_) product_->Amend(listing);
  return listing;
}

std::vector<Table> OdbcSession::DescribeTables(const std::vector<TableName>& names) {
  std::vector<Table> tables;
  for (const TableName& name : names) tables.push_back(DescribeTable(*connection_, dialect_, name));
  if (product_ && !tables.empty()) product_->Amend(tables);
  return tables;
}

std::vector<Column> OdbcSession::DescribeQuery(const std::string& sql) {
  std::vector<Column> columns = odbc::DescribeQuery(*connection_, dialect_, sql);
  if (product_) product_->Amend(sql, columns);
  return columns;
}

Column OdbcSession::DescribeType(const TypeRequest& /*request*/) {
  throw Error(ErrorKind::kData, "ODBC cannot tell what a type holds before a table has it",
              "Create the table yourself, or use a native driver's URL.");
}

std::optional<Obstacle> OdbcSession::WhyTriggersMustFire(const Table& /*table*/) {
  return Obstacle{"ODBC has no way to", "Use a native driver's URL, or set triggers: fire."};
}

void OdbcSession::Pin(const std::vector<TableName>& tables) {
  for (const TableName& table : tables) connection_->Run("select 1 from " + dialect_.Name(table) + " where 1 = 0");
}

std::unique_ptr<Snapshot> OdbcSession::BeginSnapshot(const std::vector<TableName>& tables,
                                                     const std::vector<std::string>& queries) {
  auto snapshot = product_ ? product_->BeginSnapshot(queries) : std::make_unique<PlainSnapshot>(*connection_);
  Pin(tables);
  return snapshot;
}

std::unique_ptr<ChangeWriter> OdbcSession::BeginWrite(const WriteRequest& request) {
  std::unique_ptr<WriteWatch> watch = product_ ? product_->WatchWrites() : nullptr;
  quirks_.embedded ? static_cast<void>(connection_->Run("savepoint dbsync_apply")) : Pin(request.tables);
  return std::make_unique<Transaction>(*this, *connection_, dialect_, loader_, std::move(watch));
}

// Shards take turns: their locks are those of a whole run.
void OdbcSession::Lock(const LockRequest& request) {
  if (product_) product_->Lock(request);
}

void LockEach(const Product::Context& context, const std::vector<TableName>& tables) {
  for (const TableName& table : std::set(tables.begin(), tables.end())) {
    const std::string name = context.dialect.Name(table);
    const std::string sql =
        fmt::format(fmt::runtime(context.dialect.quirks().lock), FastHash("dbsync " + name) / 2, Signature(name));
    if (!context.connection.Run(sql).at(0).Flag(0))
      throw Error(ErrorKind::kData, "another dbsync run is still writing to these tables",
                  "Run again when it has ended.");
  }
  context.connection.Commit();
}

}  // namespace dbsync::drivers::odbc
