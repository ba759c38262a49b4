#include "transfer/run/attempt.h"

#include <array>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/guards/changes.h"
#include "transfer/plan/masks.h"
#include "transfer/run/receipt.h"
#include "transfer/run/stall_watch.h"
#include "transfer/schema/suggestions.h"
#include "transfer/write/apply.h"

namespace dbsync::run {
namespace {

/// A connection costs more than it gains on a few small tables. Many of them mostly wait for round trips and disks,
/// so unless the contract sets the threads, they get more sessions than there are cores.
std::size_t SessionsWanted(const std::vector<TableSync*>& tables) {
  constexpr std::size_t kManyTables = 8;
  constexpr std::size_t kTablesPerSession = 64;
  std::size_t sessions = 1;
  for (const TableSync* table : tables) {
    if (table->plan().IsLarge()) sessions = std::max(sessions, table->Sessions());
    if (tables.size() >= kManyTables)
      sessions = std::max(sessions, table->plan().Threads(tables.size() / kTablesPerSession));
  }
  return sessions;
}

double ExpectedWork(const std::vector<TableSync*>& tables) {
  double total = 0;
  for (const TableSync* table : tables) total += table->ExpectedWork();
  return total;
}

double ApplyWork(std::span<const write::Target> targets) {
  std::uint64_t rows = 0;
  for (const write::Target& target : targets) rows += target.changes.size();
  return WritingWork(rows);
}

std::uint64_t SessionMarkOf(const std::string& run) { return FastHash("dbsync run " + run) / 2; }

std::string MaskName(const Mask* mask) {
  constexpr std::array kNames = {"null", "hash", "email", "value"};
  return mask == nullptr ? "" : kNames.at(static_cast<std::size_t>(mask->kind));
}

}  // namespace

Attempt::Attempt(Contract contract, const plan::PlanRules& rules, Environment& environment, Leftovers& leftovers,
                 const std::stop_token& stop)
    : contract_(std::move(contract)),
      environment_(environment),
      options_(environment.options),
      leftovers_(leftovers),
      tasks_(stop) {
  Endpoint& dest = contract_.dest;
  if (const auto evict = DriverFor(dest, rules.drivers).evict) {
    // Another user's sessions are refused, and their locks must be waited for.
    for (const std::string& run : leftovers.takeover.lost_runs)
      Labelled("dest " + dest.Display(), [&] { TryExecute([&] { evict(dest, SessionMarkOf(run), tasks_.stop()); }); });
    if (options_.before_commit) dest.session_mark = SessionMarkOf(environment.job.Summary().run_id);
  }
  plans_ = plan::Plan(contract_, rules, tasks_, source_, dest_);
  for (const TablePlan& plan : plans_) {
    all_.push_back(
        &tables_.emplace_back(TableSides{plan::SidesOf(source_, dest_), plan}, *source_.snapshot, environment));
    if (all_.back()->IsLoaded()) created_.push_back(all_.back());
  }
}

void Attempt::CheckPlan(bool writes) {
  guards::CheckPatterns(plans_, contract_, source_, dest_, environment_.cache, environment_.notify);
  const bool has_masks = plan::HasMasks(contract_);
  for (const TableSync& table : tables_) {
    Labelled(table.plan().label, [&] { table.history().Check(source_.names.listing, has_masks, environment_.notify); });
    std::ranges::for_each(table.plan().warnings, environment_.notify);
  }
  rivals_ = guards::ClaimRows(plans_, contract_, options_, source_, dest_, writes);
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

void Attempt::ShareSnapshots(const Tables& compared) {
  const bool has_snapshots =
      std::ranges::all_of(plans_, [](const TablePlan& plan) { return plan.source.table.transactional; });
  tasks_.Both([&] { source_.pool->Grow(has_snapshots ? SessionsWanted(all_) : 1); },
              [&] { dest_.pool->Grow(SessionsWanted(compared)); });
  // One after the other, since the sides may be on one server, and a proof may need that to be quiet.
  // A lone session is worth the proof too, if that may spare a later run the scan of a large table.
  if (source_.pool->size() > 1 || std::ranges::any_of(plans_, &TablePlan::IsLarge)) source_.snapshot->Share();
  if (dest_.pool->size() > 1) dest_.snapshot->Share();
}

void Attempt::ForEachTable(const Tables& tables, const std::function<void(TableSync&, std::size_t)>& work) {
  const auto run = [&](TableSync& table, std::size_t threads) {
    Labelled(table.plan().label, [&] { work(table, threads); });
  };
  Tables small;
  for (TableSync* table : tables)
    table->plan().IsLarge() ? run(*table, table->plan().Threads()) : small.push_back(table);
  // Twice as many threads as sessions keep both sides busy.
  tasks_.ForEach(small.size(), source_.pool->size() + dest_.pool->size(),
                 [&](std::size_t index) { run(*small[index], 1); });
}

void Attempt::BeginLoads() {
  dest_.snapshot->End();
  dest_.pool->Grow(SessionsWanted(created_));
  if (!created_.empty()) leftovers_.unfinished.clear();
  for (const TableSync* table : created_) {
    leftovers_.unfinished.push_back(table->plan().dest.table.name);
    std::ranges::for_each(table->plan().notices, environment_.notify);
  }
}

void Attempt::Execute() {
  CheckPlan(!options_.dry_run);
  if (RedeemReceipt(leftovers_.takeover.receipt, Targets(), environment_.job)) return;
  Tables compared = all_;
  std::erase_if(compared, std::mem_fn(&TableSync::IsLoaded));
  ShareSnapshots(compared);
  constexpr double kUsualApplyShare = 0.1;
  environment_.progress.Expect(ExpectedWork(compared) * (1 + (options_.dry_run ? 0 : kUsualApplyShare)) +
                               ExpectedWork(created_));
  ForEachTable(compared, &TableSync::Transfer);
  std::string identity = options_.dry_run ? "" : write::IdentifyWritten(Targets());
  // What follows judges the rows that were read, so they must be one state.
  tasks_.Both([&] { source_.snapshot->Check(); }, [&] { dest_.snapshot->Check(); });
  if (options_.dry_run) return;
  for (std::size_t i = 0; i < tables_.size(); ++i) {
    if (!tables_[i].IsLoaded()) Labelled(plans_[i].label, [&] { tables_[i].CheckChanges(rivals_[i]); });
  }

  environment_.progress.Expect(ExpectedWork(created_) + ApplyWork(Targets()));
  BeginLoads();
  const auto load = [&] { ForEachTable(created_, &TableSync::Transfer); };
  // Within one file, the readers that wait may be waiting for the load's own writes.
  const bool is_watched = !created_.empty() && source_.names.listing.identity != dest_.names.listing.identity;
  is_watched ? WatchForStall(source_, environment_.job, tasks_, load) : load();

  Tables filtered = all_;
  std::erase_if(filtered,
                [](const TableSync* table) { return !guards::MayMissFilter(table->AsTarget(), table->Total()); });
  if (IsIdle() && filtered.empty()) {
    for (TableSync& table : tables_) table.Remember({}, std::nullopt);
  } else {
    ReleaseSource(!created_.empty());
    ForEachTable(created_, [](TableSync& table, std::size_t /*threads*/) { table.Complete(); });
    const auto [ids, reached] = Commit(std::move(identity), filtered);
    for (TableSync& table : tables_) table.Remember(ids, reached.contains(table.plan().dest.table.name));
  }
  environment_.cache.SaveStaged();
}

void Attempt::CreateMissing() {
  CheckPlan(true);
  if (IsIdle()) return;
  std::string identity = write::IdentifyWritten(Targets());
  ReleaseSource(false);
  BeginLoads();
  ForEachTable(created_, [&](TableSync& table, std::size_t /*threads*/) {
    dest_.pool->Labelled([&] {
      const SessionPool::Lease session = dest_.pool->Take();
      session->loader().Create(table.plan().dest.table, false, environment_.notify);
      session->loader().Complete(table.plan().dest.table, environment_.notify);
    });
  });
  Commit(std::move(identity), {});
}

void Attempt::ReleaseSource(bool has_loaded) {
  Tables verified = all_;
  std::erase_if(verified, [](const TableSync* table) { return !table->LacksRowsToVerify(); });
  ForEachTable(verified, [](TableSync& table, std::size_t /*threads*/) { table.KeepRowsToVerify(); });
  if (has_loaded || !verified.empty()) source_.snapshot->Check();
  source_.snapshot.reset();
  source_.pool->Close();
}

std::vector<write::Target> Attempt::Targets() const {
  std::vector<write::Target> targets;
  for (const TableSync& table : tables_) targets.push_back(table.AsTarget());
  return targets;
}

bool Attempt::IsIdle() const {
  return std::ranges::all_of(Targets(), [](const write::Target& table) {
    return !table.plan.create && table.changes.empty() && table.plan.added.empty() &&
           write::LaggingCounters(table.plan).empty();
  });
}

std::pair<TransactionIds, std::set<TableName>> Attempt::Commit(std::string identity, const Tables& filtered) {
  dest_.pool->Shrink();
  const std::vector<write::Target> targets = Targets();
  const ProgressEstimator::Step step(environment_.progress, ApplyWork(targets), Seconds(ApplyWork(targets)));
  const write::Applied applied =
      write::Apply(targets, plan::OrderTables(plans_), std::move(identity), environment_.notify);
  for (const TableSync* table : filtered)
    Labelled(table->plan().label, [&] { guards::CheckFilterHolds(table->AsTarget(), table->Total()); });
  std::string receipt = WriteReceipt(targets, environment_.job, options_.before_commit != nullptr);
  if (options_.before_commit) options_.before_commit(receipt);
  ThrowIfStopped(tasks_.stop());
  leftovers_.takeover.receipt = std::move(receipt);

  std::vector<const Table*> definitions;
  for (const TableSync* table : created_) definitions.push_back(&table->plan().dest.table);
  try {
    return {dest_.pool->Labelled([&] { return applied.transaction->Commit(definitions, environment_.notify); }),
            applied.reached};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTransient) throw;
    throw Error(ErrorKind::kCommitUnknown, error.cause(),
                "The commit may or may not have happened. The next run finds out, and needs no repair.");
  }
}

std::vector<TableOutline> Attempt::Outline() {
  if (!options_.dry_run) CheckGrants();
  CheckPlan(false);
  std::vector<TableOutline> outlines;
  for (const plan::TableGroup& group : plan::OrderTables(plans_)) {
    for (const std::size_t member : group.members) {
      const TablePlan& plan = plans_[member];
      TableOutline& outline =
          outlines.emplace_back(TableOutline{.source = plan.label, .dest = plan.dest_label, .created = plan.create});
      outline.estimated_rows = plan.source.table.rows;
      outline.method = tables_[member].Method();
      outline.notices = plan.warnings;
      outline.notices.insert(outline.notices.end(), plan.notices.begin(), plan.notices.end());
      for (std::size_t i = 0; i < plan.masks.size(); ++i) {
        const Column& column = plan.source.columns[i];
        if (i < plan.key_size()) outline.key.push_back(column.name);
        outline.columns.push_back({column.name, column.type.name, plan.dest.columns[i].type.name,
                                   Contains(plan.added, i), MaskName(plan.masks[i])});
      }
      if (options_.suggest_rules)
        Labelled(plan.label, [&] { schema::SuggestRules(tables_[member].AsTarget(), outline); });
    }
  }
  return outlines;
}

}  // namespace dbsync::run
