#pragma once

#include "transfer/drivers/postgres/loader.h"
#include "transfer/drivers/postgres/side_effects.h"
#include "transfer/drivers/postgres/stages.h"

namespace dbsync::postgres {

class Transaction final : public ChangeWriter {
 public:
  Transaction(Connection& connection, const Access& access, const Dialect& dialect, Loader& loader, RunLock& run_lock,
              LockBudget& budget, const std::vector<TableName>& tables);

  void AddColumn(const TableName& table, const Column& column) override { loader_.AddColumn(table, column); }
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override;
  void Rollback() override { connection_.Rollback(); }
  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  /// Copies the change's rows into the stage of that number, and returns the statement that applies them.
  std::string Stage(const Change& change, std::size_t number);

  Connection& connection_;
  const Dialect& dialect_;
  Loader& loader_;
  RunLock& run_lock_;
  LockBudget& budget_;
  std::uint64_t id_;
  WriteAudit audit_;
  Stages stages_;
};

}  // namespace dbsync::postgres
