// What earlier runs synced. It tells a table or a column that the source has lost from one that is the destination's
// own, and one that is new from one that a masked contract has always copied.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "transfer/plan/planner.h"
#include "transfer/ports/state_cache.h"

namespace dbsync::guards {

/// What the store keeps of one pair of tables.
struct TableRecord {
  std::set<std::string> synced;     ///< Columns, as the source names them.
  std::set<std::string> omitted;    ///< The source's other columns.
  std::set<std::string> created;    ///< Those among `synced` that a run made in the destination.
  std::set<std::string> masked;     ///< Those among `synced` that had a mask.
  std::set<std::string> verified;   ///< The shards that have found these masks in place.
  std::set<std::string> mirrored;   ///< Digests of the filters under which a run has deleted what the source lacks.
  std::set<TableName> descendants;  ///< The destination's inheriting tables that were in scope.
  bool had_side_effects = false;
  std::map<std::string, std::string> renamed;  ///< Those among `synced` that have another name in the destination.

  bool operator==(const TableRecord&) const = default;
};

/// The past of one pair of tables.
class TableHistory {
 public:
  /// The arguments must outlive it.
  TableHistory(const TableSides& table, StateCache& cache);

  /// True if a run has made the table, or has mirrored the rows in its scope.
  bool HasMirrored() const;

  /// Throws if a column or an inheriting table has left the source, or a column has appeared in a contract with masks.
  void Check(const Listing& source, bool has_masks, const Notify& notify) const;

  /// True if the destination is known to hold only masked values where the contract has masks.
  bool MasksAreInPlace() const;

  /// True if the last run that synced the column had no mask on it.
  bool WasCopiedInTheClear(const std::string& column) const;

  /// True if a trigger or a cascade wrote to the table in the last run that wrote anything.
  bool HadSideEffects() const { return record_.had_side_effects; }

  /// Stages what the store should keep, unless it has that. `had_side_effects` is nullopt if the run wrote nothing.
  void Remember(std::optional<bool> had_side_effects) const;

 private:
  void CheckLostColumns(const Listing& source, const Notify& notify) const;
  void CheckUnrecordedColumns(const Notify& notify) const;
  void CheckLostDescendants() const;
  void CheckRenamedColumns(const Notify& notify) const;

  /// The destination's column that earlier runs filled from this one of the source; null if it is gone.
  const Column* FormerCopy(const std::string& name) const;
  void CheckUnsyncedMasks() const;
  bool IsKnown() const { return stored_.has_value(); }
  bool IsNew(const Column& column) const;
  void CheckNewColumns(bool has_masks) const;
  std::set<std::string> Masked() const;

  const TablePlan& plan_;
  const TableSides& table_;
  StateCache& cache_;
  std::string shard_;
  std::string key_;
  std::optional<TableRecord> stored_;
  TableRecord record_;
};

/// Throws if a table has left one of the contract's patterns, or has joined one in a contract with masks.
/// Stages what the store should keep.
void CheckPatterns(const std::vector<TablePlan>& plans, const Contract& contract, plan::Side& source, plan::Side& dest,
                   StateCache& cache, const Notify& notify);

}  // namespace dbsync::guards
