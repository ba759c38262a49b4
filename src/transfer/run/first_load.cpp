#include "transfer/run/first_load.h"

#include <fmt/format.h>

#include <array>

#include "transfer/capture/compare.h"
#include "transfer/ports/queries.h"
#include "transfer/write/apply.h"
#include "transfer/write/load.h"
#include "transfer/write/verify.h"

namespace dbsync::run {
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
Table FindWork(const TableSides& table) {
  SessionPool& pool = table.dest;
  const TableName name = pool.database().WorkName(table.plan.dest.table.name);
  return pool.Labelled([&] {
    const auto describe = [&] { return pool.main().catalog().DescribeTables({name}).front(); };
    if (describe().columns.empty()) return Table();
    pool.main().loader().AwaitWriters(name);
    return describe();
  });
}

/// The plan that makes `work` equal to the source's rows that meet `done`.
TablePlan MirrorInto(const Table& work, TablePlan plan, const std::string& done,
                     const capture::BucketState& checkpoint) {
  const auto spec = std::make_shared<TableSpec>(*plan.spec);
  spec->mode = Mode::kMirror;
  plan.spec = spec;
  plan.deletes = true;
  for (Column& column : plan.source.columns) column.counter.reset();  // The commit that names the table sets them.
  plan.create = false;
  plan.shard_rows.source = done;
  plan.dest.table = work;
  plan.dest.filter.clear();
  // The server's statistics know nothing of it yet.
  plan.dest.table.rows = static_cast<std::int64_t>(checkpoint.source.checksums.Total().rows);
  plan.dest.table.bytes = std::max(work.bytes, plan.dest.table.rows * static_cast<std::int64_t>(checkpoint.row_bytes));
  return plan;
}

}  // namespace

FirstLoad::FirstLoad(const TableSides& table, const capture::BucketIndex* index,
                     capture::TransferablePool& transferables, Environment& environment)
    : table_(table),
      index_(write::IsResumable(table) ? index : nullptr),
      transferables_(transferables),
      environment_(environment),
      work_(table.dest.database().WorkName(table.plan.dest.table.name)) {
  if (index_ != nullptr && !environment.precautions.read_all)
    checkpoint_ = capture::BucketState::Decode(environment.cache.Load(index_->key()).value_or(""));
}

std::size_t FirstLoad::Sessions() const {
  const std::size_t threads = table_.plan.Threads();
  return write::MayAlterRows(table_.plan) || checkpoint_ ? threads
                                                         : table_.dest.database().StyleOfLoad(threads).loaders;
}

std::int64_t FirstLoad::Repair(const TablePlan& plan, capture::ChecksumRecorder& checksums, std::size_t threads) {
  SessionPool& dest = table_.dest;
  const TableSides table{{table_.source, dest, table_.tasks}, plan};
  std::string why_not;
  const auto index = capture::BucketIndex::Open(table, why_not);
  if (!index) throw Error(ErrorKind::kData, "cannot resume the load, since " + why_not);
  const double seconds = index->ExpectedScan(checkpoint_);
  environment_.progress.Correct(seconds);
  const ProgressEstimator::Step step(environment_.progress, seconds, Seconds(seconds));

  PoolSnapshot snapshot(dest, {work_}, {});
  snapshot.BeginOnOthers({work_});
  const capture::BucketIndex::Scan scan = index->FindChanged(std::move(checkpoint_), plan.shard_rows);
  ChangeSet changes(plan.dest, environment_.space);
  capture::TransferablePool unbooked(table, nullptr,
                                     true);  // To the user the table is new, so these changes are not the job's.
  changes.Seal(
      capture::Compare({table, plan.shard_rows, scan, threads, std::bind_front(&ChangeSet::Add, &changes)}, unbooked));
  Spool source_rows(environment_.space);
  std::array targets = {write::Target{table, changes, plan.shard_rows}};
  const std::string identity = write::IdentifyWritten(targets);
  snapshot.End();

  if (!changes.empty()) {
    const std::size_t sessions = dest.size();
    dest.Shrink();
    if (write::NeedsSourceRows(plan, changes)) {
      write::KeepSourceRows(table, plan.shard_rows, source_rows);
      targets.front().source_rows = &source_rows;
    }
    const write::Applied applied = write::Apply(targets, {{.members = {0}}}, identity, {});
    const TransactionIds ids = dest.Labelled([&] { return applied.transaction->Commit({}, {}); });
    if (applied.reached.empty()) scan.checksums->RecordTransactions(ids);
    dest.Grow(sessions);
  }
  checksums.TakeOver(*scan.checksums);
  return unbooked.Total().source;
}

std::optional<write::LoadPlan> FirstLoad::Resume(capture::ChecksumRecorder& checksums, std::size_t threads) {
  auto load = write::DecodePosition(table_, checkpoint_->position);
  if (!load) return std::nullopt;
  const Table work = FindWork(table_);
  unbuilt_ = Unbuilt(table_.plan.dest.table, work);
  if (!unbuilt_) return std::nullopt;
  try {
    const std::string done = Between(table_.source.dialect(), load->cuts, 0, load->done);
    const std::int64_t kept = Repair(MirrorInto(work, table_.plan, done, *checkpoint_), checksums, threads);
    if (kept == 0) return load;
    environment_.notify(fmt::format("{}: kept {} rows of an earlier load", table_.plan.label, kept));
    transferables_.Run([&](capture::TransferablePool::Task& task) { task.Count({.source = kept, .inserted = kept}); });
    return load;
  } catch (const Error& error) {
    // A load from the start either succeeds, or fails with an error about the user's table.
    if (!IsRefusal(error) && dynamic_cast<const NeedsPrecautions*>(&error) == nullptr) throw;
    throw NeedsPrecautions(error, {.read_all = true});
  }
}

void FirstLoad::CopyRows(capture::ChecksumRecorder* checksums, std::size_t threads) {
  const TablePlan& plan = table_.plan;
  write::Load load{table_, threads, checkpoint_ ? Resume(*checksums, threads) : std::nullopt, checksums,
                   environment_.notify};
  const auto start = std::chrono::steady_clock::now();
  const auto expected = static_cast<double>(plan.source.table.rows);
  const auto kept = static_cast<double>(transferables_.Total().source);
  const double kept_share = kept / (std::max(expected, kept) + 1);
  ProgressEstimator::Step step(environment_.progress, ReadingWork(plan));
  step.Advance(kept_share);
  load.on_rows = [&](std::int64_t rows) {
    expected > 0 ? step.Advance(static_cast<double>(rows) / expected) : step.Creep();
  };
  if (index_ != nullptr) {
    load.on_round = [&](Session& session, const write::LoadPlan& reached) {
      table_.dest.Labelled([&] { checksums->MarkLoaded(session, work_); });
      if (auto entry = checksums->Encode(write::EncodePosition(table_, reached)))
        environment_.cache.SaveCheckpoint(index_->key(), std::move(*entry));
    };
  }
  write::Fill(load, transferables_);
  loading_time_ = std::chrono::steady_clock::now() - start + Seconds(kept_share * ReadingWork(plan));
  if (transferables_.Total().source == 0)
    transferables_.Run([](capture::TransferablePool::Task& task) { task.Count({}); });
  if (write::MayAlterRows(plan)) write::VerifyAll(table_, plan.shard_rows);
}

void FirstLoad::Complete(capture::ChecksumRecorder* checksums) {
  const TablePlan& plan = table_.plan;
  const SessionPool::Lease session = table_.dest.Take();
  const ProgressEstimator::Step step(environment_.progress, IndexWork(plan),
                                     loading_time_ * IndexWork(plan) / ReadingWork(plan));
  write::BuildIndexes(table_, unbuilt_ ? *unbuilt_ : plan.dest.table, *session, environment_.notify);
  if (checksums != nullptr) table_.dest.Labelled([&] { checksums->MarkLoaded(*session, work_); });
}

}  // namespace dbsync::run
