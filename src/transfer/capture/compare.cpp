#include "transfer/capture/compare.h"

#include <algorithm>

#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/lookup.h"
#include "transfer/capture/pass.h"
#include "transfer/capture/range_splitter.h"

namespace dbsync {
namespace {

constexpr double kRowsPerBucket = 32;
/// Until the scan has told, so many of the buckets are taken to have changed.
constexpr double kUsualShare = 0.03;

double ShareOf(const BucketSet& buckets) {
  return static_cast<double>(std::ranges::count(buckets, true)) / static_cast<double>(buckets.size());
}

/// Picking rows out costs more than reading as many in a run.
double FetchWork(const TableRun& table, double share) { return table.ReadingWork() * std::min(4 * share, 1.0); }

/// Books the differences of one pair of parts.
class Recorder {
 public:
  Recorder(TableRun& table, RowCounters::Chunk chunk)
      : table_(table), chunk_(std::move(chunk)), hasher_(table.hashing), missing_keys_(space_) {}

  void Run(const Spool& source, const Spool& dest, bool by_key) {
    // A row that is missing from the destination's scope may be there all the same, outside of it.
    const Scope& scope = table_.plan.dest;
    const bool may_hide =
        by_key || (!table_.plan.create && !scope.filter.empty() && scope.key_size > 0 && scope.KeyIsUnique());
    DiffClassifier classifier(
        table_, table_.Deletes(),
        [&](std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed) {
          may_hide && !old_row ? missing_keys_.Add(*new_row) : Record(old_row, new_row, changed, true);
        });
    Match(source, dest, RulesFor(table_), classifier);
    if (!missing_keys_.empty()) LookForStrangers(by_key);
    chunk_.Flush();
    table_.differences.Expect(static_cast<std::uint64_t>(table_.accounts.Total().Changed()));
  }

 private:
  void LookForStrangers(bool by_key) {
    std::uint64_t recorded = 0;
    DiffClassifier classifier(
        table_, false, [&](std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed) {
          Record(old_row, new_row, changed, false);
          ++recorded;
        });
    const std::int64_t found = LookUp(table_, missing_keys_, classifier);
    if (by_key) chunk_.Count({.dest = found});
    // A row that stays outside of the scope has no checksum, so a change to it would go unseen.
    if (recorded < missing_keys_.size() && table_.ledger.IsActive()) table_.ledger.Invalidate();
  }

  void Record(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed,
              bool was_in_scope) {
    const Row row = new_row ? *new_row : *old_row;
    chunk_.Change(row, !old_row ? &Counts::inserted : !new_row ? &Counts::deleted : &Counts::updated);
    table_.differences.Add(old_row, new_row, changed);
    if (!table_.ledger.IsActive()) return;
    const std::uint32_t slot = hasher_.Of(row, table_.plan.dest, table_.context.dest.dialect().traits().codec);
    if (old_row && was_in_scope) table_.ledger.ApplyDelta(*old_row, slot, -1);
    if (new_row) table_.ledger.ApplyDelta(*new_row, slot, 1);
  }

  TableRun& table_;
  RowCounters::Chunk chunk_;
  KeyHasher hasher_;
  SpillSpace space_{std::size_t{4} << 20U};
  Spool missing_keys_;
};

/// Compares `share` of the table in one pass. That is one Transferable or, with several `pieces`, one for each
/// part into which the rows fall by their keys, and one for the rows that need not be read.
void CompareChunk(TableRun& table, const Selection& selection, double share, std::size_t threads,
                  ProgressEstimator::Step& step, double step_share, std::size_t pieces = 1) {
  constexpr double kReadingShare = 0.85;
  const Counts skipped = table.ledger.IsActive() ? table.ledger.Skipped() : Counts();
  std::optional<RowCounters::Chunk> whole;
  if (pieces == 1 || skipped != Counts()) whole = table.accounts.Open();
  const double rows = share * static_cast<double>(table.plan.source.table.rows + table.plan.dest.table.rows) + 1;
  const auto on_rows = [&](const Counts& read) {
    step.Advance(step_share * kReadingShare * std::min(static_cast<double>(read.source + read.dest) / rows, 1.0));
    if (pieces > 1) return;
    RowCounters::Chunk mine = *whole;
    mine.Count(read);
    mine.Flush();
  };
  const auto on_parts = [&](const Spool& source, const Spool& dest, double part) {
    RowCounters::Chunk chunk = pieces > 1 ? table.accounts.Open() : *whole;
    Recorder(table, chunk).Run(source, dest, selection.by_key);
    if (table.expected) table.Expect(source);
    step.Advance(step_share * (1 - kReadingShare) * part);
    if (pieces == 1) return;
    chunk.Count({.source = static_cast<std::int64_t>(source.size()), .dest = static_cast<std::int64_t>(dest.size())});
    chunk.Flush(Status::kDone);
  };
  const auto bytes = static_cast<std::uint64_t>(share * static_cast<double>(table.plan.Bytes()));
  Pass{table, selection, bytes, threads, true, on_rows, on_parts, pieces > 1 ? pieces : 0}.Run();
  if (!whole) return;
  whole->Count(skipped);
  whole->Flush(Status::kDone);
}

/// How many Transferables the contract's chunk size makes of a table with so many rows.
std::size_t PiecesOf(const TableRun& table, std::int64_t rows) {
  constexpr std::int64_t kMostPieces = 256;
  const auto size = table.plan.spec->chunk_size;
  return static_cast<std::size_t>(size ? std::clamp<std::int64_t>((rows + *size - 1) / *size, 1, kMostPieces) : 1);
}

void CompareBuckets(TableRun& table, const BucketSet& changed, std::size_t threads, ProgressEstimator::Step& step) {
  if (ShareOf(changed) == 0) {
    RowCounters::Chunk chunk = table.accounts.Open();
    chunk.Count(table.ledger.Skipped());
    return chunk.Flush(Status::kDone);
  }
  const Selection selection = table.ledger.SelectChanged(table.selection);
  if (table.plan.key_size() == 0)
    table.doomed_scope.emplace(table.plan.dest).filter = AllOf({table.plan.dest.filter, selection.dest});
  CompareChunk(table, selection, ShareOf(changed), threads, step, 1,
               PiecesOf(table, std::max(table.plan.source.table.rows, table.ledger.Skipped().source)));
}

void CompareAll(TableRun& table, std::size_t threads, ProgressEstimator::Step& step) {
  const Selection& selection = table.selection;
  const auto rows = static_cast<double>(table.plan.source.table.rows);
  const double share = static_cast<double>(RangeSplitter::ChunkRows(table.plan)) / std::max(rows, 1.0);
  if (selection.by_key || (share >= 1 && !table.plan.spec->chunk_size) || !RangeSplitter::CanCut(table.plan)) {
    return CompareChunk(table, selection, selection.by_key ? 0 : 1, threads, step, 1);
  }
  RangeSplitter splitter(table);
  table.context.tasks.ForEach(threads, threads, [&](std::size_t /*thread*/) {
    while (const auto range = splitter.Next()) {
      const Selection chunk{AllOf({selection.source, range->source}), AllOf({selection.dest, range->dest})};
      CompareChunk(table, chunk, std::min(share, 1.0), 1, step, std::min(share, 1.0));
    }
  });
}

}  // namespace

double CompareWork(const TableRun& table) {
  const double scan = table.ledger.IsActive() ? table.ledger.ExpectedScan().count() : 0;
  return scan > 0 ? scan + FetchWork(table, kUsualShare) : table.ReadingWork();
}

void Compare(TableRun& table, std::size_t threads) {
  ProgressEstimator& meter = table.context.meter;
  table.Select();
  const Seconds scan = table.ledger.IsActive() ? table.ledger.ExpectedScan() : Seconds();
  double reading = CompareWork(table) - scan.count();
  const auto expect_reading = [&](double work) { meter.Correct(work - std::exchange(reading, work)); };
  std::optional<BucketSet> changed;
  if (table.ledger.IsActive()) {
    const std::uint64_t guess = table.ledger.Mark();
    table.differences.Expect(guess);
    expect_reading(std::max(reading, FetchWork(table, kRowsPerBucket * static_cast<double>(guess) /
                                                          static_cast<double>(table.plan.source.table.rows + 1))));
    const ProgressEstimator::Step step(meter, scan.count(), scan);
    changed = table.ledger.FindChanged(table.selection);
    expect_reading(changed ? FetchWork(table, ShareOf(*changed)) : table.ReadingWork());
  }
  // A second reading would cost as much again, and a query may give other rows each time.
  if (!changed && !table.selection.by_key && table.MayBeVerified()) table.expected.emplace(table.context.space);
  ProgressEstimator::Step step(meter, reading);
  changed ? CompareBuckets(table, *changed, threads, step) : CompareAll(table, threads, step);
  table.differences.Close();
  // The driver chooses its joins by this, and statistics may lag.
  table.plan.dest.table.rows = std::max(table.plan.dest.table.rows, table.accounts.Total().dest);
}

}  // namespace dbsync
