#include "transfer/capture/compare.h"

#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/pass.h"
#include "transfer/capture/range_splitter.h"

namespace dbsync::capture {
namespace {

using Task = TransferablePool::Task;

/// Finds and books the differences of one pair of parts.
void MatchPart(const Comparison& comparison, const Spool& source, const Spool& dest, Task& task) {
  const TableSides& table = comparison.table;
  const Scope& scope = table.plan.dest;
  ChecksumRecorder* checksums = comparison.scan.checksums.get();
  KeyHasher hasher(table.plan.hashing);
  const auto record = [&](const RowChange& change, bool was_in_scope) {
    const Row row = change.new_row ? *change.new_row : *change.old_row;
    task.Change(row, !change.old_row ? &Counts::inserted : !change.new_row ? &Counts::deleted : &Counts::updated);
    comparison.on_change(change);
    if (checksums == nullptr) return;
    const std::uint32_t slot = hasher.Of(row, scope, table.dest.dialect().traits().codec);
    if (change.old_row && was_in_scope) checksums->ApplyDelta(*change.old_row, slot, -1);
    if (change.new_row) checksums->ApplyDelta(*change.new_row, slot, 1);
  };

  // A row that is missing from the destination's scope may be there all the same, outside of it.
  const bool may_hide = comparison.rows.by_key ||
                        (!table.plan.create && !scope.filter.empty() && scope.key_size > 0 && scope.KeyIsUnique());
  SpillSpace space(std::size_t{4} << 20U);
  Spool missing(space);
  DiffClassifier in_scope(table, table.plan.deletes, [&](const RowChange& change) {
    may_hide && !change.old_row ? missing.Add(*change.new_row) : record(change, true);
  });
  Match(source, dest, RulesFor(table), in_scope);
  if (!missing.empty()) {
    std::uint64_t recorded = 0;
    DiffClassifier anywhere(table, false, [&](const RowChange& change) {
      record(change, false);
      ++recorded;
    });
    const std::int64_t found = LookUp(table, missing, anywhere);
    if (comparison.rows.by_key) task.Count({.dest = found});
    // A row that stays outside of the scope has no checksum, so a change to it would go unseen.
    if (recorded < missing.size() && checksums != nullptr) checksums->Invalidate();
  }
  task.Report();
  if (comparison.on_matched) comparison.on_matched(source, dest);
}

Pass PassOver(const Comparison& comparison, Selection rows, double share, std::size_t threads) {
  const auto on_read = [&comparison](const Counts& read) {
    if (comparison.on_read) comparison.on_read(read.source + read.dest);
  };
  return {comparison.table, std::move(rows), share, threads, comparison.scan.checksums.get(), on_read};
}

/// Makes all of the pass one Transferable.
void CompareAsOne(const Comparison& comparison, Pass pass, Task& task) {
  task.Report();
  pass.on_read = [&task, on_read = pass.on_read](const Counts& read) {
    Task mine = task;
    mine.Count(read);
    mine.Report();
    on_read(read);
  };
  const PairedParts parts(pass);
  pass.table.tasks.ForEach(parts.source.size(), pass.threads, [&](std::size_t i) {
    Task mine = task;
    MatchPart(comparison, parts.source[i], parts.dest[i], mine);
  });
}

void CompareRanges(const Comparison& comparison, double share, TransferablePool& pool) {
  RangeSplitter splitter(comparison.table);
  pool.Drain(comparison.threads, [&]() -> TransferablePool::Work {
    const std::optional<Selection> range = splitter.Next();
    if (!range) return nullptr;
    const Selection rows{AllOf({comparison.rows.source, range->source}), AllOf({comparison.rows.dest, range->dest})};
    return [&, rows](Task& task) { CompareAsOne(comparison, PassOver(comparison, rows, share, 1), task); };
  });
}

/// Reads once, and makes as many Transferables as the contract's chunk size asks for. The skipped rows are one more.
void CompareParts(const Comparison& comparison, const ChangedBuckets& wanted, TransferablePool& pool) {
  constexpr std::int64_t kMostParts = 256;
  const TablePlan& plan = comparison.table.plan;
  const auto size = wanted.share > 0 ? plan.spec->chunk_size : std::nullopt;
  const auto count_for = [&](std::int64_t rows) {
    return static_cast<std::size_t>(size ? std::clamp<std::int64_t>((rows + *size - 1) / *size, 1, kMostParts) : 1);
  };
  // A view's or a query's rows are known only once they are read.
  std::size_t count =
      count_for(plan.source.table.stored ? std::max(plan.source.table.rows, wanted.skipped.source) : kInfinity / 2);
  Pass pass = PassOver(comparison, wanted.rows, wanted.share, comparison.threads);
  if (count == 1 || wanted.skipped != Counts()) {
    pool.Run([&](Task& task) {
      task.Count(wanted.skipped);
      if (count == 1 && (wanted.share > 0 || wanted.rows.by_key)) CompareAsOne(comparison, pass, task);
    });
  }
  if (count == 1) return;
  pass.parts = count;
  const PairedParts parts(pass);
  const auto size_of = [](const Spool& part) { return static_cast<std::int64_t>(part.size()); };
  std::int64_t rows = 0;
  for (std::size_t i = 0; i < pass.parts; ++i) rows += size_of(parts.source[i]);
  if (!plan.source.table.stored) count = count_for(rows);
  pool.Run(count, pass.threads, [&](std::size_t first, Task& task) {
    for (std::size_t i = first; i < pass.parts; i += count) {
      task.Count({.source = size_of(parts.source[i]), .dest = size_of(parts.dest[i])});
      MatchPart(comparison, parts.source[i], parts.dest[i], task);
    }
  });
}

}  // namespace

ChangeSet::Hints Compare(const Comparison& comparison, TransferablePool& pool) {
  const TablePlan& plan = comparison.table.plan;
  const std::optional<ChangedBuckets>& changed = comparison.scan.changed;
  const double share =
      static_cast<double>(RangeSplitter::ChunkRows(plan)) / std::max(static_cast<double>(plan.source.table.rows), 1.0);
  if (!changed && !comparison.rows.by_key && (share < 1 || plan.spec->chunk_size) && RangeSplitter::CanCut(plan)) {
    CompareRanges(comparison, std::min(share, 1.0), pool);
  } else {
    CompareParts(comparison, changed.value_or(ChangedBuckets{comparison.rows, comparison.rows.by_key ? 0.0 : 1.0}),
                 pool);
  }
  // Without a key, the rows to delete are found by a scan.
  return {pool.Total().dest, changed && plan.key_size() == 0 ? changed->rows.dest : ""};
}

}  // namespace dbsync::capture
