#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include <map>
#include <set>
#include "transfer/model/spool.h"
#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// What one table needs, in the destination's spelling. A dry run shows the rows instead of keeping them.
/// Any thread may add; read it when all have finished.
class Differences {
 public:
  Differences(const TablePlan& plan, const RunContext& context);

  /// An insert has no `old_row`, and a delete no `new_row`. For an update, `changed` tells the columns that differ.
  void Add(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed);
  /// Seconds that writing so many rows should take.
  static double WritingWork(std::uint64_t rows);
  /// Tells the meter that at least so many rows will have to be written.
  void Expect(std::uint64_t rows);
  /// Gives back the memory that adding took.
  void Close();

  const Spool& inserts() const { return inserts_; }
  const Spool& updates() const { return updates_; }
  const Spool& deletes() const { return deletes_; }
  /// The updated rows that give up a value in a unique index.
  const Spool& movers() const { return KeysChanging(UniqueColumns()); }

  /// The updated rows in which one of these columns changes, if they are those of a foreign key with an action.
  const Spool& KeysChanging(const std::vector<std::string>& columns) const;
  bool empty() const { return inserts_.empty() && updates_.empty() && deletes_.empty(); }

  /// Does an update change any of these columns of the destination?
  bool Changes(const std::vector<std::string>& columns) const;

 private:
  std::vector<std::string> UniqueColumns() const;
  std::set<std::size_t> Positions(const std::vector<std::string>& columns) const;
  void Watch(const std::vector<std::string>& columns);
  void Show(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed);

  const TablePlan& plan_;
  const RunContext& context_;
  std::mutex mutex_;  // Guards all below.
  Spool inserts_;
  Spool updates_;
  Spool deletes_;
  std::map<std::set<std::size_t>, Spool> watched_;  ///< For some sets of columns, the keys of the updates to them.
  std::vector<bool> changed_;
  bool showing_;
  std::uint64_t expected_ = 0;
};

}  // namespace dbsync
