#pragma once

#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/sqlite/connection.h"
#include "transfer/drivers/sqlite/dialect.h"
#include "transfer/drivers/sqlite/write_audit.h"

namespace dbsync::sqlite {

/// As a destination it does all of a run, from `Lock` to `Commit`, in one transaction.
class SqliteSession final : public Session {
 public:
  SqliteSession(const Endpoint& endpoint, const Access& access, const SqliteDialect& dialect,
                const std::stop_token& stop);

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::vector<Column> Describe(const std::string& sql) override;
  void InferTypes(Scope& scope, const std::vector<std::size_t>& columns) override;
  void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) override;
  bool HasWaitingWriter() override;
  void EndSnapshot() override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  /// There is only ever one, and its rows come after all that are committed.
  bool SeesOpenWriters() override { return true; }
  void ExpectWrites(const ExpectedWrites& writes) override { writes_ = writes; }
  void Lock(const std::vector<TableName>& tables, const std::string& part) override;

  void Create(const Table& table, bool shared, const Notify& notify) override;
  std::string Load(const Scope& scope, RowReader& rows) override;
  void Complete(const Table& table, const Notify& notify) override;
  void Discard(const TableName& /*work*/) override {}

  std::string BeginWrite(const std::vector<TableName>& tables) override;
  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override;
  bool SurvivesErrors() const override { return true; }
  void Rollback() override;
  void Commit(const std::vector<const Table*>& created, const Notify& notify) override;

  Connection& connection() { return connection_; }

 private:
  std::string Definition(const Column& column) const;
  std::uint64_t ChangeByKey(const Change& change);
  std::uint64_t DeleteCopies(const Change& change);

  const SqliteDialect& dialect_;
  Connection connection_;
  std::optional<WriteAudit> audit_;
  ExpectedWrites writes_;
  bool locked_ = false;
  bool checks_foreign_keys_ = false;
};

inline Connection& ConnectionOf(Session& session) { return dynamic_cast<SqliteSession&>(session).connection(); }

}  // namespace dbsync::sqlite
