#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "transfer/capture/table_run.h"
#include "transfer/plan/planner.h"
#include "transfer/run/run_context.h"
#include "transfer/sync.h"

namespace dbsync {

/// One try at a job: plan, compare, load, apply, commit. Ending it closes its connections, which rolls back.
class Attempt {
 public:
  /// The references must outlive it.
  Attempt(const Contract& contract, const SyncOptions& options, Job& job, ProgressEstimator& meter, Redo& redo,
          const std::stop_token& stop);

  /// Comes first, and writes nothing.
  void Prepare(const PlanRules& rules);
  /// Holds the plan against earlier runs and other contracts. It may read rows.
  void CheckPlan(bool writes);
  /// Makes the missing tables, empty, and adds the missing columns.
  void CreateMissing();
  void Execute();
  /// Throws with the GRANT statements, if a privilege is missing that a run may need.
  void CheckGrants();

  std::vector<TableOutline> Outline() const;

  /// The tables whose work tables a failure may have left.
  const std::vector<TableName>& unfinished() const { return unfinished_; }
  /// Empty until it comes to the commit.
  const std::string& receipt() const { return receipt_; }

 private:
  using TableWork = std::function<void(TableRun&, std::size_t threads)>;

  void ShareSnapshots(const std::vector<TableRun*>& compared);
  /// Large tables one after another, each on all threads; the others side by side.
  void ForEachTable(const std::vector<TableRun*>& tables, const TableWork& work);
  void BeginLoads(const std::vector<TableRun*>& tables);

  /// Ends the source's sessions. Indexes and writes may take long, and its snapshot would hold up its other users.
  void ReleaseSource(bool has_loaded);
  bool IsIdle() const;
  void Commit(const std::vector<TableRun*>& created, std::string identity);

  const Contract& contract_;
  Contract marked_;  ///< The same, but a later run can find its sessions.
  const SyncOptions& options_;
  Job& job_;
  ProgressEstimator& meter_;
  Redo& redo_;
  TaskGroup tasks_;
  Side source_;
  Side dest_;
  SpillSpace space_;
  std::mutex listener_;
  std::optional<RunContext> context_;
  std::vector<TablePlan> plans_;
  std::deque<TableRun> tables_;
  MemoryEntries pattern_history_;
  std::vector<TableName> unfinished_;
  std::string receipt_;
};

}  // namespace dbsync
