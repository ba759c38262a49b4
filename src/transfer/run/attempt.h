#pragma once

#include <deque>

#include "transfer/plan/planner.h"
#include "transfer/run/table_sync.h"

namespace dbsync::run {

/// What a failed attempt leaves to the next.
struct Leftovers {
  std::vector<TableName> unfinished;  ///< The tables whose work tables may be there.
  Takeover takeover;
};

/// One try at a job: plan, compare, load, apply, commit. Ending it closes its connections, which rolls back.
class Attempt {
 public:
  /// Connects and plans, and writes nothing. The references must outlive it.
  Attempt(Contract contract, const plan::PlanRules& rules, Environment& environment, Leftovers& leftovers,
          const std::stop_token& stop);

  /// Makes the missing tables, empty, and adds the missing columns.
  void CreateMissing();

  void Execute();

  /// Unless it is a dry run, throws with the GRANT statements if a privilege is missing that a run may need.
  std::vector<TableOutline> Outline();

 private:
  using Tables = std::vector<TableSync*>;

  void CheckGrants();

  /// Holds the plan against earlier runs and other contracts. It may read rows.
  void CheckPlan(bool writes);

  void ShareSnapshots(const Tables& compared);

  /// Large tables one after another, each on all threads; the others side by side.
  void ForEachTable(const Tables& tables, const std::function<void(TableSync&, std::size_t threads)>& work);

  void BeginLoads();

  /// Ends the source's sessions. Indexes and writes may take long, and its snapshot would hold up its other users.
  void ReleaseSource(bool has_loaded);

  std::vector<write::Target> Targets() const;
  bool IsIdle() const;

  /// Returns the commit's ids, and the tables that side effects have reached. `filtered` need `CheckFilterHolds`.
  std::pair<TransactionIds, std::set<TableName>> Commit(std::string identity, const Tables& filtered);

  Contract contract_;  ///< Its destination may have a session mark.
  Environment& environment_;
  const SyncOptions& options_;
  Leftovers& leftovers_;
  TaskGroup tasks_;
  plan::Side source_;
  plan::Side dest_;
  std::vector<TablePlan> plans_;
  std::deque<TableSync> tables_;
  Tables all_;
  Tables created_;
  std::vector<guards::Rivals> rivals_;
};

}  // namespace dbsync::run
