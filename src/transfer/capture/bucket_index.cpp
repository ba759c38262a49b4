#include "transfer/capture/bucket_index.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/convert/row_converter.h"
#include "transfer/plan/planner.h"

namespace dbsync::capture {
namespace {

std::string WhyNot(const TablePlan& plan) {
  constexpr std::int64_t kSmallestTable = 64'000;
  if (plan.cursor || plan.spec->new_ids_only) return "the contract chooses the rows to read";
  if (!plan.added.empty()) return "a column is new";
  if (!plan.source.table.transactional) return "the source's table has no snapshots";
  if (plan.Bytes() < kSmallestTable) return "the table is small";
  return plan.hashing.terms.empty() ? "the two sides cannot hash any column of the key the same way" : "";
}

}  // namespace

std::unique_ptr<BucketIndex> BucketIndex::Open(const TableSides& table, std::string& why_not) {
  const TablePlan& plan = table.plan;
  why_not = WhyNot(plan);
  auto source = why_not.empty() ? table.source.database().DetectChanges(plan.source, plan.hashing, why_not) : nullptr;
  auto dest = source ? table.dest.database().DetectChanges(plan.dest, plan.hashing, why_not) : nullptr;
  return dest ? std::make_unique<BucketIndex>(table, std::move(source), std::move(dest)) : nullptr;
}

BucketIndex::BucketIndex(const TableSides& table, std::unique_ptr<ChangeDetector> source,
                         std::unique_ptr<ChangeDetector> dest)
    : table_(table), source_(std::move(source)), dest_(std::move(dest)) {
  const KeyHashing& hashing = table.plan.hashing;
  const std::string terms = Join(hashing.terms, " ", [](const KeyHashing::Term& term) {
    return fmt::format("{}:{}:{}", term.column, static_cast<int>(term.form), term.divisor);
  });
  // With a cursor, equal buckets may hold rows that a mirror would delete.
  const std::string_view deletes = table.plan.spec->cursor.empty() ? "" : " without deletes";
  key_ = StateKey(fmt::format("buckets 2 {} {}{}", hashing.hash.name, terms, deletes), table);
}

std::string BucketIndex::Method() const {
  return fmt::format("in the source by {} and in the destination by {}", source_->traits().method,
                     dest_->traits().method);
}

double BucketIndex::ExpectedScan(const std::optional<BucketState>& before) const {
  constexpr std::size_t kOutgrown = 4;  // So many times too few buckets are worth a full read, which alone splits them.
  if (!before || before->source.checksums.size() * kOutgrown <= before->FittingBuckets() ||
      before->source.checksums.hashed() != source_->traits().hashes_rows ||
      before->dest.checksums.hashed() != dest_->traits().hashes_rows)
    return 0;
  const auto bytes = static_cast<double>(before->source.checksums.Total().rows * before->row_bytes + 1);
  return (bytes / source_->traits().bytes_per_second + bytes / dest_->traits().bytes_per_second) / 2;
}

BucketIndex::Scan BucketIndex::FindChanged(std::optional<BucketState> before, const Selection& part,
                                           const std::function<void(std::uint64_t)>& on_scan) const {
  const TablePlan& plan = table_.plan;
  const bool is_usable = ExpectedScan(before) > 0;
  BucketState state = std::move(before).value_or(BucketState());
  const std::string source_then = state.source.mark;
  const std::string dest_then = state.dest.mark;
  const auto mark = [](const ChangeDetector& detector, SessionPool& pool, const Scope& scope) {
    return pool.Labelled([&] { return detector.Mark(*pool.Take(), scope.table.name); });
  };
  table_.tasks.Both([&] { state.source.mark = mark(*source_, table_.source, plan.source); },
                    [&] { state.dest.mark = plan.create ? "" : mark(*dest_, table_.dest, plan.dest); });

  const auto writes = is_usable ? source_->WritesBetween(source_then, state.source.mark) : std::nullopt;
  if (writes && dest_->WritesBetween(dest_then, state.dest.mark)) {
    if (on_scan) on_scan(std::min(*writes, state.source.checksums.Total().rows));
    BucketSet changed;
    BucketSet in_dest;
    table_.tasks.Both(
        [&] {
          changed =
              source_->Changed(table_.source, part.source, state.source.checksums, source_then, state.source.mark);
        },
        [&] { in_dest = dest_->Changed(table_.dest, part.dest, state.dest.checksums, dest_then, state.dest.mark); });
    for (std::size_t bucket = 0; bucket < changed.size(); ++bucket) {
      if (!changed[bucket] && !in_dest[bucket]) continue;
      changed[bucket] = true;
      for (BucketState::Side* side : {&state.source, &state.dest}) side->checksums.Set(bucket, {});
    }
    if (3 * std::ranges::count(changed, true) <= 2 * std::ssize(changed))
      return {Select(changed, part, state),
              std::make_unique<ChecksumRecorder>(*source_, *dest_, std::move(state), changed)};
  }
  // The size is a guess, and only merging is free. An exact copy needs no checksums of its own.
  const std::size_t buckets = BucketState::BucketsFor(2 * static_cast<std::uint64_t>(plan.Bytes()));
  const bool is_copy = plan.create && convert::RowConverter(table_).IsIdentity();
  state.source.checksums = BucketChecksums(buckets, source_->traits().hashes_rows);
  state.dest.checksums = BucketChecksums(is_copy ? 0 : buckets, dest_->traits().hashes_rows);
  return {.checksums = std::make_unique<ChecksumRecorder>(*source_, *dest_, std::move(state), std::nullopt)};
}

ChangedBuckets BucketIndex::Select(const BucketSet& buckets, const Selection& part, const BucketState& rest) const {
  ChangedBuckets found{
      .share = static_cast<double>(std::ranges::count(buckets, true)) / static_cast<double>(buckets.size()),
      .skipped = {.source = static_cast<std::int64_t>(rest.source.checksums.Total().rows),
                  .dest = static_cast<std::int64_t>(rest.dest.checksums.Total().rows)}};
  if (found.share == 0) return found;
  const auto select = [&](const ChangeDetector& detector, SessionPool& pool, const Scope& scope, bool& is_direct) {
    const std::string shortcut = pool.Labelled([&] { return detector.Shortcut(pool, buckets); });
    is_direct = !shortcut.empty();
    return AllOf({shortcut, pool.dialect().RowsInBuckets(scope, table_.plan.hashing, buckets)});
  };
  Selection& rows = found.rows;
  rows.source = AllOf({part.source, select(*source_, table_.source, table_.plan.source, rows.source_is_direct)});
  rows.dest = AllOf({part.dest, select(*dest_, table_.dest, table_.plan.dest, rows.dest_is_direct)});
  return found;
}

}  // namespace dbsync::capture
