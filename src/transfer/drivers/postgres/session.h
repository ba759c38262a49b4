#pragma once

#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/loader.h"

namespace dbsync::drivers::postgres {

class PostgresSession final : public Session, Catalog {
 public:
  PostgresSession(const Endpoint& endpoint, const Access& access, const Database& database, PostgresDialect& dialect,
                  Lister& lister, const std::stop_token& stop);

  Catalog& catalog() override { return *this; }
  BulkLoader& loader() override { return loader_; }
  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& tables,
                                          const std::vector<std::string>& queries) override;
  void Lock(const LockRequest& request) override;
  std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& request) override;

  Connection& connection() { return connection_; }

  /// Runs a query on users' rows that has a short answer.
  TextRow ReadOne(const std::string& sql);

 private:
  class ReadTransaction;

  Listing List(const std::vector<std::string>& schemas) override;
  std::vector<Table> DescribeTables(const std::vector<TableName>& tables) override { return catalog_.Describe(tables); }
  std::vector<Column> DescribeQuery(const std::string& sql) override { return catalog_.Describe(sql); }
  Column DescribeType(const TypeRequest& request) override;
  std::optional<Obstacle> WhyTriggersMustFire(const Table& table) override;
  std::string Identify(const std::vector<TableName>& tables) override;
  std::vector<std::string> MissingGrants(const std::vector<TableUse>& uses) override;

  bool HasParent(const std::vector<TableName>& tables) const;
  void ReserveLocks(const std::vector<TableName>& tables, std::int64_t more);

  const Access& access_;
  PostgresDialect& dialect_;
  Lister& lister_;
  Connection connection_;
  TextQuery query_ = std::bind_front(&Connection::Run, &connection_);
  CatalogReader catalog_;
  RunLock run_lock_;
  LockBudget budget_{connection_};
  Loader loader_;
  bool has_read_ = false;
};

inline PostgresSession& AsPostgres(Session& session) { return dynamic_cast<PostgresSession&>(session); }
inline Connection& ConnectionOf(Session& session) { return AsPostgres(session).connection(); }

}  // namespace dbsync::drivers::postgres
