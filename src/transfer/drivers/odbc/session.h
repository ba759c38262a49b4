#pragma once

#include "transfer/drivers/odbc/catalog.h"
#include "transfer/drivers/odbc/loader.h"
#include "transfer/drivers/odbc/product.h"

namespace dbsync::drivers::odbc {

/// On a server, new tables are loaded under their work names. In SQLite, a writer has one transaction from `Lock` to
/// the commit, which SQL starts and ends: its driver reads whole results into memory inside a transaction of its own.
class OdbcSession final : public Session, Catalog {
 public:
  OdbcSession(std::unique_ptr<Connection> connection, const OdbcDialect& dialect, const Database& database,
              const Endpoint& endpoint, const Access& access);

  Catalog& catalog() override { return *this; }
  BulkLoader& loader() override { return loader_; }
  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::unique_ptr<RowReader> Scan(const Dialect& dialect, const Scope& scope, std::string_view condition) override;
  Cuts Cut(const Scope& /*scope*/, const std::vector<double>& /*shares*/) override { return {}; }
  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& tables,
                                          const std::vector<std::string>& queries) override;
  void Lock(const LockRequest& request) override;
  std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& request) override;

 private:
  Listing List(const std::vector<std::string>& schemas) override;
  std::vector<Table> DescribeTables(const std::vector<TableName>& names) override;
  std::vector<Column> DescribeQuery(const std::string& sql) override;
  Column DescribeType(const TypeRequest& request) override;
  std::optional<Obstacle> WhyTriggersMustFire(const Table& table) override;
  std::string Identify(const std::vector<TableName>& tables) override {
    return product_ ? product_->Identify(tables) : "";
  }
  std::vector<std::string> MissingGrants(const std::vector<TableUse>& /*uses*/) override { return {}; }

  /// Keeps the tables' definitions as they are, for this transaction.
  void Pin(const std::vector<TableName>& tables);

  std::unique_ptr<Connection> connection_;
  const OdbcDialect& dialect_;
  const Quirks& quirks_;
  const Endpoint& endpoint_;
  std::unique_ptr<Product> product_;  ///< Null if it is unknown.
  Loader loader_;
};

}  // namespace dbsync::drivers::odbc
