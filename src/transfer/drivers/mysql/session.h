#pragma once

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/loader.h"

namespace dbsync::drivers::mysql {

class MysqlSession final : public Session, Catalog {
 public:
  MysqlSession(const Endpoint& endpoint, const Access& access, const Database& database, MysqlDialect& dialect,
               CatalogReader& catalog, const std::stop_token& stop);

  Catalog& catalog() override { return *this; }
  BulkLoader& loader() override { return loader_; }
  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& tables,
                                          const std::vector<std::string>& queries) override;
  void Lock(const LockRequest& request) override;
  std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& request) override;

  Connection& connection() { return connection_; }

  /// The server, its start and the place in its log that the snapshot is proved to be at; else empty.
  const std::string& log_position() const { return log_position_; }

 private:
  class ReadTransaction;

  Listing List(const std::vector<std::string>& schemas) override;
  std::vector<Table> DescribeTables(const std::vector<TableName>& tables) override { return catalog_.Describe(tables); }
  std::vector<Column> DescribeQuery(const std::string& sql) override { return connection_.Describe(sql); }
  Column DescribeType(const TypeRequest& request) override;
  std::optional<Obstacle> WhyTriggersMustFire(const Table& table) override;
  std::string Identify(const std::vector<TableName>& tables) override;
  std::vector<std::string> MissingGrants(const std::vector<TableUse>& uses) override;

  const Endpoint& endpoint_;
  const Access& access_;
  MysqlDialect& dialect_;
  CatalogReader& catalog_;
  std::stop_token stop_;
  Connection connection_;
  TextQuery query_ = std::bind_front(&Connection::Run, &connection_);
  Loader loader_;
  std::string log_position_;
  bool shares_tables_ = false;
};

inline Connection& ConnectionOf(Session& session) { return dynamic_cast<MysqlSession&>(session).connection(); }

}  // namespace dbsync::drivers::mysql
