// What earlier runs synced. It tells a table or a column that the source has lost from one that is the destination's
// own, and one that is new from one that a masked contract has always copied.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "transfer/plan/planner.h"
#include "transfer/run/run_context.h"

namespace dbsync {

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

  bool operator==(const TableRecord&) const = default;
};

/// The past of one pair of tables.
class TableHistory {
 public:
  /// The arguments must outlive it.
  TableHistory(const TablePlan& plan, const Contract& contract, const SyncOptions& options);

  /// True if a run has made the table, or has mirrored the rows in its scope.
  bool HasMirrored() const;
  void NoteMirrored();

  /// Throws if a column or an inheriting table has left the source, or a column has appeared in a contract with masks.
  void Check(const Listing& source, const RunContext& context) const;

  /// True if the destination is known to hold only masked values where the contract has masks.
  bool MasksAreInPlace() const;

  /// True if the last run that synced the column had no mask on it.
  bool WasCopiedInTheClear(const std::string& column) const;

  /// True if a trigger or a cascade wrote to the table in the last run that wrote anything.
  bool HadSideEffects() const { return record_.had_side_effects; }
  void NoteSideEffects(bool any) { record_.had_side_effects = any; }

  /// Adds what the store should keep once the run has committed, unless it has that.
  void Remember(MemoryEntries& entries) const;

 private:
  void CheckLostColumns(const Listing& source, Job& job) const;
  void CheckUnrecordedColumns(const RunContext& context) const;
  void CheckLostDescendants() const;
  void CheckUnsyncedMasks(SessionPool& dest) const;
  bool IsKnown() const { return stored_.has_value(); }
  bool IsNew(const Column& column) const;
  void CheckNewColumns(SessionPool& dest) const;
  std::set<std::string> Masked() const;

  const TablePlan& plan_;
  const Contract& contract_;
  std::string shard_;
  std::string key_;
  std::optional<TableRecord> stored_;
  TableRecord record_;
};

/// Throws if a table has left one of the contract's patterns, or has joined one in a contract with masks.
/// Returns what the store should keep once the run has committed.
MemoryEntries CheckPatterns(const std::vector<TablePlan>& plans, const RunContext& context, const Side& source,
                            Side& dest);

}  // namespace dbsync
