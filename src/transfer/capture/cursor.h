#pragma once

#include <optional>
#include <string>

#include "transfer/ports/session_pool.h"
#include "transfer/ports/state_cache.h"

namespace dbsync::capture {

/// Limits a run to the source's rows at or near the highest value that an earlier run saw in one column.
///
/// A row can commit long after it got its value. So a higher bound first waits, and takes effect only once all
/// transactions that were open when it was seen have ended.
class Cursor {
 public:
  /// The table's plan has a cursor, and `snapshot` is the source's. With `full`, it starts anew.
  Cursor(const TableSides& table, PoolSnapshot& snapshot, StateCache& cache, bool full);

  /// The condition on the rows to read; empty for all rows.
  std::string Window();

  /// Stages what the store should keep.
  void Remember() const;

 private:
  std::string KeyOf(const TablePlan& plan) const;
  std::string Since(const std::string& bound) const;
  /// Reads `columns` of the row that follows the `skip` highest among those that meet `condition`.
  RowBatch NthHighest(const std::vector<Column>& columns, const std::string& condition, std::int64_t skip) const;
  /// False if a side has gone back, as a restored one does, since the bound was true of it.
  bool BoundHolds() const;
  /// The value that follows the `skip` highest from the bound on, less the overlap, as a literal.
  std::optional<std::string> Ranked(const std::string& condition, std::int64_t skip) const;

  /// A higher bound that no row dated ahead has raised; nullopt if there is none yet.
  std::optional<std::string> NextBound() const;
  void Settle(bool is_new);

  const TablePlan& plan_;
  const TableSides& table_;
  PoolSnapshot& snapshot_;
  StateCache& cache_;
  const Column& column_;
  std::string key_;
  std::string bound_;    ///< A literal; empty for none.
  std::string waiting_;  ///< The next bound, if there is one.
  std::string writers_;  ///< What it waits for.
};

}  // namespace dbsync::capture
