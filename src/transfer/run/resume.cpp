#include "transfer/run/resume.h"

#include <algorithm>
#include <deque>

#include "core/error.h"
#include "transfer/capture/compare.h"
#include "transfer/model/refusal.h"
#include "transfer/ports/cuts.h"
#include "transfer/write/apply.h"
#include "transfer/write/verify.h"

namespace dbsync {
namespace {

/// Removes one item of `wanted` for each of `present`; false if one has no match.
template <typename Item, typename Same>
bool Deduct(std::vector<Item>& wanted, const std::vector<Item>& present, const Same& same) {
  for (const Item& item : present) {
    const auto match = std::ranges::find_if(wanted, [&](const Item& other) { return same(item, other); });
    if (match == wanted.end()) return false;
    wanted.erase(match);
  }
  return true;
}

/// What `work` still lacks of the definition; nullopt if it has something that the definition does not.
std::optional<Table> Unbuilt(Table definition, Table work) {
  const auto same_column = [](const Column& one, const Column& other) {
    return one.name == other.name && one.type.name == other.type.name && one.nullable == other.nullable;
  };
  const auto same_index = [](const Index& one, const Index& other) {
    return one.Columns() == other.Columns() && one.unique == other.unique && one.primary == other.primary;
  };
  const auto same_extra = [](const Extra& one, const Extra& other) { return one.tail == other.tail; };
  std::erase_if(work.indexes, [](const Index& index) { return index.partial; });  // They are among the extras.
  const bool fits = std::equal(work.columns.begin(), work.columns.end(), definition.columns.begin(),
                               definition.columns.end(), same_column) &&
                    work.foreign_keys.empty() && !work.has_triggers &&
                    Deduct(definition.indexes, work.indexes, same_index) &&
                    Deduct(definition.extras, work.extras, same_extra);
  return fits ? std::optional(std::move(definition)) : std::nullopt;
}

/// The work table, once the killed run's last writes have ended. It has no columns if it is not there.
Table FindWork(const TableRun& table) {
  SessionPool& pool = table.context.dest;
  const TableName name = pool.database().WorkName(table.plan.dest.table.name);
  return pool.Labelled([&] {
    const auto describe = [&] { return pool.main().catalog().DescribeTables({name}).front(); };
    if (describe().columns.empty()) return Table();
    pool.main().loader().AwaitWriters(name);
    return describe();
  });
}

/// Makes `work` equal to the source's rows that meet `done`, and returns their number.
std::int64_t Mend(TableRun& table, const Table& work, const std::string& done, BucketState entry, std::size_t threads) {
  const auto spec = std::make_shared<TableSpec>(*table.plan.spec);
  spec->mode = Mode::kMirror;
  spec->cursor.clear();
  TablePlan plan = table.plan;
  plan.spec = spec;
  plan.create = false;
  plan.dest.table = work;
  // The server's statistics know nothing of it yet.
  plan.dest.table.rows = static_cast<std::int64_t>(entry.source.checksums.Total().rows);
  plan.dest.table.bytes = std::max(work.bytes, plan.dest.table.rows * static_cast<std::int64_t>(entry.row_bytes));
  plan.dest.filter.clear();
  // To the user the table is new, so these changes are not the job's.
  const RunContext& real = table.context;
  Job job(real.contract.id, "", {});
  ProgressEstimator meter(job);
  const RunContext context{real.contract, real.options, job,           real.tasks, real.source,         real.dest,
                           meter,         real.space,   real.listener, real.redo,  real.source_snapshot};
  std::deque<TableRun> runs;
  TableRun& kept = runs.emplace_back(plan, context);
  kept.selection.source = kept.shard.source = done;
  kept.ledger.Restore(std::move(entry));

  const Seconds scan = kept.ledger.ExpectedScan();
  real.meter.Correct(scan.count());
  const ProgressEstimator::Step step(real.meter, scan.count(), scan);
  SessionPool& pool = real.dest;
  PoolSnapshot snapshot(pool, {work.name}, {});
  snapshot.BeginOnOthers({work.name});
  Compare(kept, threads);
  const std::string identity = IdentifyWritten(runs, context);
  snapshot.End();
  if (!kept.differences.empty()) {
    const std::size_t sessions = pool.size();
    pool.Shrink();
    if (NeedsSourceRows(kept)) KeepSourceRows(kept);
    const auto transaction = Apply(runs, {{.members = {0}}}, context, identity);
    const TransactionIds ids = pool.Labelled([&] { return transaction->Commit({}, {}); });
    if (!kept.history.HadSideEffects()) kept.ledger.RecordTransaction(ids);
    pool.Grow(sessions);
  }
  table.ledger.TakeOver(kept.ledger);
  return kept.accounts.Total().source;
}

}  // namespace

std::optional<Resumption> Resume(TableRun& table, std::size_t threads) {
  if (!IsResumable(table) || table.context.options.full) return std::nullopt;
  std::optional<BucketState> entry = table.ledger.Stored();
  const auto route = entry ? ReadBookmark(table, entry->bookmark) : std::nullopt;
  if (!route) return std::nullopt;
  const Table work = FindWork(table);
  auto unbuilt = Unbuilt(table.plan.dest.table, work);
  if (!unbuilt) return std::nullopt;
  try {
    const std::string done = Between(table.context.source.dialect(), route->cuts, 0, route->done);
    return Resumption{*route, Mend(table, work, done, std::move(*entry), threads), std::move(*unbuilt)};
  } catch (const Error& error) {
    // A load from the start either succeeds, or fails with an error about the user's table.
    if (IsRefusal(error) || !table.context.redo.verified.empty()) table.context.redo.full = true;
    throw;
  }
}

}  // namespace dbsync
