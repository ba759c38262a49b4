#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// Limits a run to the source's rows at or near the highest value that an earlier run saw in one column.
///
/// A row can commit long after it got its value. So a higher bound first waits, and takes effect only once all
/// transactions that were open when it was seen have ended.
class Cursor {
 public:
  Cursor(const TablePlan& plan, const RunContext& context);

  /// False if a row could commit below the bound unseen, and the contract has chosen no overlap to cover that.
  bool IsSafe() const;

  /// Says whether the destination has these rows of the source.
  using CopyTest = std::function<bool(RowBatch&)>;
  /// The condition on the rows to read, inside the source's snapshot; empty for all rows. `part` is the run's share.
  std::string Window(const std::string& part, const CopyTest& is_copied);

  /// A masked column's values must not reach the store, so every run then reads all rows.
  bool IsMasked() const;

  /// Adds what to store after the commit.
  void Remember(MemoryEntries& entries) const;

 private:
  std::string KeyOf(const TablePlan& plan) const;
  std::string Since(const std::string& bound) const;
  /// Reads `columns` of the row that follows the `skip` highest among those that meet `condition`.
  RowBatch NthHighest(const std::vector<Column>& columns, const std::string& condition, std::int64_t skip) const;
  /// False if a side has gone back, as a restored one does, since the bound was true of it.
  bool BoundHolds(const std::string& part, const CopyTest& is_copied) const;
  /// The value that follows the `skip` highest from the bound on, less the overlap, as a literal.
  std::optional<std::string> Ranked(const std::string& condition, std::int64_t skip) const;

  /// A higher bound that no row dated ahead has raised; nullopt if there is none yet.
  std::optional<std::string> NextBound() const;
  void Settle();

  const TablePlan& plan_;
  const RunContext& context_;
  Column column_;
  std::string key_;
  std::string bound_;    ///< A literal; empty for none.
  std::string waiting_;  ///< The next bound, if there is one.
  std::string writers_;  ///< What it waits for.
};

}  // namespace dbsync
