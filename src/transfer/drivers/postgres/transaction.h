#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "transfer/drivers/postgres/loader.h"
#include "transfer/drivers/postgres/side_effects.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::postgres {

/// The temporary tables of one transaction. Making and dropping one takes up to nine locks, which last until the
/// commit. So each is altered to serve one table after another.
class Stages {
 public:
  static std::string Name(std::size_t number);

  /// The statements after which that stage is empty, and has these columns of `table`.
  std::string Prepare(std::size_t number, const Dialect& dialect, const Table& table,
                      const std::vector<Column>& columns);

 private:
  struct Stage {
    std::vector<Column> columns;
    std::size_t width = 0;  ///< Dropped columns count too.
  };

  std::vector<Stage> stages_;
};

/// A row for each trigger that a write to these tables or their partitions would fire: its table, its name, what
/// follows ENABLE for it, and whether the user may alter it.
TextRows ListTriggers(Connection& connection, const std::vector<TableName>& tables);

class Transaction final : public ChangeWriter {
 public:
  Transaction(Connection& connection, const Access& access, const Dialect& dialect, Loader& loader, RunLock& run_lock,
              LockBudget& budget, const WriteRequest& request);

  void AddColumn(const TableName& table, const Column& column) override { loader_.AddColumn(table, column); }
  void Apply(std::span<const Change> changes, bool circular) override;
  void CompleteColumns(const Additions& additions, const Notify& /*notify*/) override {
    additions_.push_back(&additions);
  }
  void AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) override;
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
  std::vector<const Additions*> additions_;  ///< Their foreign keys may need the new tables' names.
  std::string enabling_;                     ///< Enables the triggers again that were skipped.
  WriteAudit audit_;
  Stages stages_;
};

}  // namespace dbsync::drivers::postgres
