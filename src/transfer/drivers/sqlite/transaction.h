#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "transfer/drivers/sqlite/connection.h"
#include "transfer/drivers/sqlite/loader.h"
#include "transfer/ports/writers.h"

namespace dbsync::drivers::sqlite {

/// Finds what triggers and cascades write while it lives. SQLite's count of all changes tells whether they wrote at
/// all, and its authorizer, which hears of each table as a statement is compiled, where they may have.
class WriteAudit {
 public:
  explicit WriteAudit(Connection& connection);
  WriteAudit(const WriteAudit&) = delete;
  WriteAudit& operator=(const WriteAudit&) = delete;
  ~WriteAudit();

  /// Follows the statements that made the change.
  void Expect(const Change& change);

  SideEffects Finish() const { return effects_; }

 private:
  Connection& connection_;
  std::int64_t changes_;
  std::map<std::string, bool> named_;  ///< The tables that statements have named since, and whether a trigger did.
  SideEffects effects_{.counts_cascades = true};
};

/// The rest of the run's one transaction, from the savepoint "apply" on.
class Transaction final : public ChangeWriter {
 public:
  Transaction(Connection& connection, const Dialect& dialect, Loader& loader, bool checks_foreign_keys,
              std::vector<TableName> without_triggers)
      : connection_(connection),
        dialect_(dialect),
        loader_(loader),
        checks_foreign_keys_(checks_foreign_keys),
        without_triggers_(std::move(without_triggers)) {
    connection.Run("savepoint apply");
  }

  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  void CompleteColumns(const Additions& additions, const Notify& notify) override;
  void AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) override;
  SideEffects FindSideEffects() override { return audit_.Finish(); }
  void Rollback() override { connection_.Run("rollback to apply"); }
  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  std::uint64_t ChangeByKey(const Change& change);
  std::uint64_t DeleteCopies(const Change& change);

  Connection& connection_;
  const Dialect& dialect_;
  Loader& loader_;
  bool checks_foreign_keys_;
  std::vector<TableName> without_triggers_;
  WriteAudit audit_{connection_};
};

}  // namespace dbsync::drivers::sqlite
