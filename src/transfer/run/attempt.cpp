#include "transfer/run/attempt.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/capture/compare.h"
#include "transfer/guards/claims.h"
#include "transfer/guards/clear_values.h"
#include "transfer/guards/delete_limits.h"
#include "transfer/guards/scope.h"
#include "transfer/model/digest.h"
#include "transfer/model/refusal.h"
#include "transfer/plan/order.h"
#include "transfer/ports/queries.h"
#include "transfer/run/stall_watch.h"
#include "transfer/write/apply.h"
#include "transfer/write/load.h"
#include "transfer/write/receipt.h"
#include "transfer/write/verify.h"

namespace dbsync {
namespace {

constexpr std::size_t kDifferenceBytes = std::size_t{8} << 20U;

bool IsLoaded(const TableRun& table) { return table.plan.create && !table.context.options.dry_run; }

/// A connection costs more than it gains on a few small tables. Many of them mostly wait for round trips and disks,
/// so unless the contract sets the threads, they get more sessions than there are cores.
std::size_t SessionsWanted(const std::vector<TableRun*>& tables) {
  constexpr std::size_t kManyTables = 8;
  constexpr std::size_t kTablesPerSession = 64;
  std::size_t sessions = 1;
  for (const TableRun* table : tables) {
    if (table->IsLarge()) sessions = std::max(sessions, IsLoaded(*table) ? LoadSessions(*table) : table->Threads());
    if (tables.size() >= kManyTables) sessions = std::max(sessions, table->Threads(tables.size() / kTablesPerSession));
  }
  return sessions;
}

double Total(const std::vector<TableRun*>& tables, double (*work)(const TableRun&)) {
  double total = 0;
  for (const TableRun* table : tables) total += work(*table);
  return total;
}

std::string MaskName(const Mask* mask) {
  constexpr std::array kNames = {"null", "hash", "email", "value"};
  return mask == nullptr ? "" : kNames.at(static_cast<std::size_t>(mask->kind));
}

std::string Method(const TableRun& table) {
  if (table.plan.create) return "first load: the table is made and filled";
  if (table.cursor && table.cursor->IsMasked())
    return "full: the cursor's column is masked, so the store may not have its values; no deletes are made";
  if (table.cursor)
    return "cursor: only rows at or near the highest " + table.plan.spec->cursor + " are read, and no deletes are seen";
  return table.ledger.Method();
}

}  // namespace

Attempt::Attempt(const Contract& contract, const SyncOptions& options, Job& job, ProgressEstimator& meter, Redo& redo,
                 const std::stop_token& stop)
    : contract_(contract),
      marked_(contract),
      options_(options),
      job_(job),
      meter_(meter),
      redo_(redo),
      tasks_(stop),
      space_(kDifferenceBytes) {}

void Attempt::Prepare(const PlanRules& rules) {
  const auto mark_of = [](const std::string& run) { return FastHash("dbsync run " + run) / 2; };
  if (const auto evict = DriverFor(contract_.dest, rules.drivers).evict) {
    for (const std::string& run : options_.takeover.lost_runs) {
      // Another user's sessions are refused, and their locks must be waited for.
      Labelled("dest " + contract_.dest.Display(),
               [&] { TryExecute([&] { evict(contract_.dest, mark_of(run), tasks_.stop()); }); });
    }
    if (options_.before_commit) marked_.dest.session_mark = mark_of(job_.Summary().run_id);
  }
  plans_ = Plan(marked_, rules, tasks_, source_, dest_);
  context_.emplace(RunContext{contract_, options_, job_, tasks_, *source_.pool, *dest_.pool, meter_, space_, listener_,
                              redo_, *source_.snapshot});
}

void Attempt::CheckPlan(bool writes) {
  pattern_history_ = CheckPatterns(plans_, *context_, source_, dest_);
  for (TablePlan& plan : plans_) {
    Labelled(plan.label,
             [&] { tables_.emplace_back(plan, *context_).history.Check(source_.names.listing, *context_); });
    for (const std::string& warning : plan.warnings) job_.Notice(warning);
  }
  std::vector<Rivals> rivals = ClaimRows(plans_, contract_, options_, source_, dest_, writes);
  for (std::size_t i = 0; i < tables_.size(); ++i) tables_[i].rivals = std::move(rivals[i]);
}

void Attempt::CheckGrants() {
  std::vector<TableUse> reads;
  std::vector<TableUse> writes;
  for (const TablePlan& plan : plans_) {
    const Mode mode = plan.spec->mode;
    reads.push_back({.scope = &plan.source});
    writes.push_back({.scope = &plan.dest,
                      .create = plan.create,
                      .add_columns = !plan.added.empty(),
                      .insert = true,
                      .update = mode != Mode::kAppend,
                      .remove = mode == Mode::kMirror,
                      .watch_cascades = mode != Mode::kAppend && plan.spec->cascades == Cascades::kFail});
  }
  const auto check = [](SessionPool& pool, const std::vector<TableUse>& uses) {
    pool.Labelled([&] {
      const std::vector<std::string> grants = pool.main().catalog().MissingGrants(uses);
      if (!grants.empty())
        throw Error(ErrorKind::kData, "the user lacks privileges that a run needs", Join(grants, "\n  "));
    });
  };
  check(*source_.pool, reads);
  check(*dest_.pool, writes);
}

void Attempt::ShareSnapshots(const std::vector<TableRun*>& compared) {
  std::vector<TableRun*> all;
  for (TableRun& table : tables_) all.push_back(&table);
  const bool has_snapshots =
      std::ranges::all_of(plans_, [](const TablePlan& plan) { return plan.source.table.transactional; });
  tasks_.Both([&] { source_.pool->Grow(has_snapshots ? SessionsWanted(all) : 1); },
              [&] { dest_.pool->Grow(SessionsWanted(compared)); });
  // One after the other, since the sides may be on one server, and a proof may need that to be quiet.
  // A lone session is worth the proof too, if that may spare a later run the scan of a large table.
  if (source_.pool->size() > 1 || std::ranges::any_of(all, std::mem_fn(&TableRun::IsLarge))) source_.snapshot->Share();
  if (dest_.pool->size() > 1) dest_.snapshot->Share();
}

void Attempt::ForEachTable(const std::vector<TableRun*>& tables, const TableWork& work) {
  const auto run = [&](TableRun& table, std::size_t threads) {
    Labelled(table.plan.label, [&] { work(table, threads); });
  };
  std::vector<TableRun*> small;
  for (TableRun* table : tables) table->IsLarge() ? run(*table, table->Threads()) : small.push_back(table);
  // Twice as many threads as sessions keep both sides busy.
  tasks_.ForEach(small.size(), source_.pool->size() + dest_.pool->size(),
                 [&](std::size_t index) { run(*small[index], 1); });
}

void Attempt::BeginLoads(const std::vector<TableRun*>& tables) {
  dest_.snapshot->End();
  dest_.pool->Grow(SessionsWanted(tables));
  for (const TableRun* table : tables) {
    unfinished_.push_back(table->plan.dest.table.name);
    for (const std::string& notice : table->plan.notices) job_.Notice(notice);
  }
}

void Attempt::Execute() {
  if (RedeemReceipt(options_.takeover.receipt, tables_, *context_)) return;
  std::vector<TableRun*> compared;
  std::vector<TableRun*> created;
  for (TableRun& table : tables_) (IsLoaded(table) ? created : compared).push_back(&table);
  ShareSnapshots(compared);
  constexpr double kUsualApplyShare = 0.1;
  meter_.Expect(Total(compared, CompareWork) * (1 + (options_.dry_run ? 0 : kUsualApplyShare)) +
                Total(created, LoadWork));
  ForEachTable(compared, Compare);
  std::string identity = options_.dry_run ? "" : IdentifyWritten(tables_, *context_);
  // What follows judges the rows that were read, so they must be one state.
  tasks_.Both([&] { source_.snapshot->Check(); }, [&] { dest_.snapshot->Check(); });
  if (options_.dry_run) return;
  for (TableRun* table : compared) {
    Labelled(table->plan.label, [&] {
      CheckDeletes(*table);
      CheckUpdatable(*table);
      CheckForeignRows(*table);
      CheckClearValues(*table);
    });
  }
  meter_.Expect(Total(created, LoadWork) + ApplyWork(tables_));
  BeginLoads(created);
  const auto load = [&] { ForEachTable(created, Load); };
  // Within one file, the readers that wait may be waiting for the load's own writes.
  const bool is_watched = !created.empty() && source_.names.listing.identity != dest_.names.listing.identity;
  is_watched ? WatchForStall(source_, job_, tasks_, load) : load();
  for (TableRun& table : tables_) table.may_miss_filter = MayMissFilter(table);
  if (!IsIdle()) {
    ReleaseSource(!created.empty());
    ForEachTable(created, [](TableRun& table, std::size_t /*threads*/) { BuildIndexes(table); });
    Commit(created, std::move(identity));
  }
  MemoryEntries entries = std::move(pattern_history_);
  for (TableRun& table : tables_) {
    table.accounts.Close();
    table.Remember(entries);
  }
  if (options_.memory != nullptr && !entries.empty()) options_.memory->Save(entries);
}

void Attempt::CreateMissing() {
  std::vector<TableRun*> created;
  for (TableRun& table : tables_) {
    if (table.plan.create) created.push_back(&table);
  }
  if (IsIdle()) return;
  std::string identity = IdentifyWritten(tables_, *context_);
  ReleaseSource(false);
  BeginLoads(created);
  ForEachTable(created, [&](TableRun& table, std::size_t /*threads*/) {
    const Notify notify = [&](std::string notice) { job_.Notice(std::move(notice)); };
    dest_.pool->Labelled([&] {
      const SessionPool::Lease session = dest_.pool->Take();
      session->loader().Create(table.plan.dest.table, false, notify);
      session->loader().Complete(table.plan.dest.table, notify);
    });
  });
  Commit(created, std::move(identity));
}

void Attempt::ReleaseSource(bool has_loaded) {
  std::vector<TableRun*> verified;
  for (TableRun& table : tables_) {
    if (NeedsSourceRows(table)) verified.push_back(&table);
  }
  ForEachTable(verified, [](TableRun& table, std::size_t /*threads*/) { KeepSourceRows(table); });
  if (has_loaded || !verified.empty()) source_.snapshot->Check();
  source_.pool->Close();
}

bool Attempt::IsIdle() const {
  return std::ranges::all_of(tables_, [](const TableRun& table) {
    return !table.plan.create && table.differences.empty() && table.plan.added.empty() && !table.may_miss_filter;
  });
}

void Attempt::Commit(const std::vector<TableRun*>& created, std::string identity) {
  dest_.pool->Shrink();
  const std::unique_ptr<ChangeWriter> transaction = Apply(tables_, OrderTables(plans_), *context_, std::move(identity));
  std::string receipt = WriteReceipt(tables_, *context_);
  if (options_.before_commit) options_.before_commit(receipt);
  ThrowIfStopped(tasks_.stop());
  receipt_ = std::move(receipt);
  std::vector<const Table*> definitions;
  for (const TableRun* table : created) definitions.push_back(&table->plan.dest.table);
  try {
    const TransactionIds ids = dest_.pool->Labelled(
        [&] { return transaction->Commit(definitions, [&](std::string notice) { job_.Notice(std::move(notice)); }); });
    for (TableRun& table : tables_) {
      if (!table.history.HadSideEffects() && table.ledger.IsActive()) table.ledger.RecordTransaction(ids);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTransient) throw;
    throw Error(ErrorKind::kCommitUnknown, error.cause(),
                "The commit may or may not have happened. The next run finds out, and needs no repair.");
  }
  unfinished_.clear();
}

std::vector<TableOutline> Attempt::Outline() const {
  std::vector<TableOutline> outlines;
  for (const TableGroup& group : OrderTables(plans_)) {
    for (const std::size_t member : group.members) {
      const TablePlan& plan = plans_[member];
      TableOutline& outline =
          outlines.emplace_back(TableOutline{.source = plan.label, .dest = plan.dest_label, .created = plan.create});
      outline.estimated_rows = plan.source.table.rows;
      outline.method = Method(tables_[member]);
      outline.notices = plan.warnings;
      outline.notices.insert(outline.notices.end(), plan.notices.begin(), plan.notices.end());
      for (std::size_t i = 0; i < plan.masks.size(); ++i) {
        const Column& column = plan.source.columns[i];
        if (i < plan.key_size()) outline.key.push_back(column.name);
        outline.columns.push_back({column.name, column.type.name, plan.dest.columns[i].type.name,
                                   Contains(plan.added, i), MaskName(plan.masks[i])});
      }
    }
  }
  return outlines;
}

}  // namespace dbsync
