#pragma once

#include "transfer/drivers/sqlite/loader.h"
#include "transfer/drivers/sqlite/write_audit.h"

namespace dbsync::sqlite {

/// The rest of the run's one transaction, from the savepoint "apply" on.
class Transaction final : public ChangeWriter {
 public:
  Transaction(Connection& connection, const Dialect& dialect, const Loader& loader, bool checks_foreign_keys)
      : connection_(connection), dialect_(dialect), loader_(loader), checks_foreign_keys_(checks_foreign_keys) {
    connection.Run("savepoint apply");
  }

  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override { return audit_.Finish(); }
  void Rollback() override { connection_.Run("rollback to apply"); }
  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  std::uint64_t ChangeByKey(const Change& change);
  std::uint64_t DeleteCopies(const Change& change);

  Connection& connection_;
  const Dialect& dialect_;
  const Loader& loader_;
  bool checks_foreign_keys_;
  WriteAudit audit_{connection_};
};

}  // namespace dbsync::sqlite
