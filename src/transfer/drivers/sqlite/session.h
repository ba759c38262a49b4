#pragma once

#include "transfer/drivers/sqlite/catalog.h"
#include "transfer/drivers/sqlite/dialect.h"
#include "transfer/drivers/sqlite/loader.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::sqlite {

/// As a destination it does all of a run, from `Lock` to the commit, in one transaction.
class SqliteSession final : public Session, Catalog {
 public:
  SqliteSession(const Endpoint& endpoint, const Access& access, SqliteDialect& dialect, const std::stop_token& stop);

  Catalog& catalog() override { return *this; }
  BulkLoader& loader() override { return loader_; }
  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& tables,
                                          const std::vector<std::string>& queries) override;
  void Lock(const LockRequest& request) override;
  std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& request) override;

 private:
  Listing List(const std::vector<std::string>& schemas) override;
  std::vector<Table> DescribeTables(const std::vector<TableName>& tables) override;
  std::vector<Column> DescribeQuery(const std::string& sql) override;
  Column DescribeType(const TypeRequest& request) override;
  std::optional<Obstacle> WhyTriggersMustFire(const Table& /*table*/) override { return std::nullopt; }
  // A writer holds the whole file, and a file has no users.
  std::string Identify(const std::vector<TableName>& /*tables*/) override { return {}; }
  std::vector<std::string> MissingGrants(const std::vector<TableUse>& /*uses*/) override { return {}; }

  const Endpoint& endpoint_;
  SqliteDialect& dialect_;
  Connection connection_;
  TextQuery query_ = std::bind_front(&Connection::Run, &connection_);
  Loader loader_{connection_, dialect_};
  bool locked_ = false;
  bool checks_foreign_keys_ = false;
};

}  // namespace dbsync::drivers::sqlite
