#include "transfer/capture/bucket_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/capture/state_key.h"
#include "transfer/convert/row_converter.h"

namespace dbsync {
namespace {

constexpr std::int64_t kSmallestTable = 64'000;
/// A bucket has one to two times so many bytes of rows. Then the entry takes under 1% of the table, and a change
/// in every thousandth row makes a run read a few percent of it.
constexpr std::uint64_t kBucketBytes = 3600;
constexpr std::uint64_t kMostBuckets = std::uint64_t{1} << 19U;
/// So many times too few buckets are worth one full read, which is the only way to split them.
constexpr std::size_t kOutgrown = 4;

std::size_t BucketsFor(std::uint64_t bytes) {
  return std::bit_floor(std::clamp<std::uint64_t>(bytes / kBucketBytes, 16, kMostBuckets));
}

std::string WhyNot(const TablePlan& plan, const KeyHashing& hashing, const RunContext& context, bool has_window) {
  if (context.options.memory == nullptr) return "there is no store";
  if (has_window) return "the contract chooses the rows to read";
  if (!plan.added.empty()) return "a column is new";
  if (!plan.source.table.transactional) return "the source's table has no snapshots";
  if (plan.Bytes() < kSmallestTable) return "the table is small";
  return hashing.terms.empty() ? "the two sides cannot hash any column of the key alike" : "";
}

}  // namespace

BucketIndex::BucketIndex(const TablePlan& plan, const KeyHashing& hashing, const RunContext& context, bool has_window)
    : plan_(plan), hashing_(hashing), context_(context), why_not_(WhyNot(plan, hashing, context, has_window)) {
  if (why_not_.empty()) source_tracker_ = context.source.database().DetectChanges(plan.source, hashing, why_not_);
  if (why_not_.empty()) dest_tracker_ = context.dest.database().DetectChanges(plan.dest, hashing, why_not_);
  if (!IsActive()) return;
  mirrors_source_ = plan.create && !context.options.dry_run && RowConverter(plan, context).IsIdentity();
  const std::string terms = Join(hashing.terms, " ", [](const KeyHashing::Term& term) {
    return fmt::format("{}:{}:{}", term.column, static_cast<int>(term.form), term.divisor);
  });
  // With a cursor, equal buckets may hold rows that a mirror would delete.
  const std::string_view deletes = plan.spec->cursor.empty() ? "" : " without deletes";
  key_ = StateKey(fmt::format("buckets 2 {} {}{}", hashing.hash.name, terms, deletes), plan, context);
  if (plan.create || context.options.full) return;
  if (auto entry = Stored(); entry && entry->bookmark.empty()) Restore(std::move(*entry));
}

std::optional<BucketState> BucketIndex::Stored() const {
  return BucketState::Decode(context_.options.memory->Load(key_).value_or(""));
}

void BucketIndex::Restore(BucketState entry) {
  entry_ = std::move(entry);
  remembered_ = entry_.source.checksums.size() * kOutgrown > FittingBuckets() &&
                entry_.source.checksums.hashed() == source_tracker_->traits().hashes_rows &&
                entry_.dest.checksums.hashed() == dest_tracker_->traits().hashes_rows;
}

std::string BucketIndex::Method() const {
  if (!IsActive()) return "full: both sides are read, since " + why_not_;
  if (context_.options.full) return "full: both sides are read, as was asked";
  return fmt::format(
      "remembered: only changed buckets are read, found in the source by {} and in the destination by {}{}",
      source_tracker_->traits().method, dest_tracker_->traits().method,
      remembered_ ? "" : "; this run has yet to read all rows");
}

Seconds BucketIndex::ExpectedScan() const {
  if (!remembered_) return {};
  const auto bytes = static_cast<double>(entry_.source.checksums.Total().rows * entry_.row_bytes + 1);
  return Seconds(
      (bytes / source_tracker_->traits().bytes_per_second + bytes / dest_tracker_->traits().bytes_per_second) / 2);
}

std::uint64_t BucketIndex::Mark() {
  const auto remark = [&](BucketState::Side& side, const ChangeDetector& detector, SessionPool& pool,
                          const Scope& scope) {
    return std::exchange(side.mark, pool.Labelled([&] { return detector.Mark(*pool.Take(), scope.table.name); }));
  };
  context_.tasks.Both(
      [&] { source_then_ = remark(entry_.source, *source_tracker_, context_.source, plan_.source); },
      [&] { dest_then_ = plan_.create ? "" : remark(entry_.dest, *dest_tracker_, context_.dest, plan_.dest); });
  return remembered_ ? std::min(source_tracker_->WritesBetween(source_then_, entry_.source.mark).value_or(0),
                                entry_.source.checksums.Total().rows)
                     : 0;
}

std::optional<BucketSet> BucketIndex::FindChanged(const Selection& part) {
  if (remembered_ && source_tracker_->WritesBetween(source_then_, entry_.source.mark) &&
      dest_tracker_->WritesBetween(dest_then_, entry_.dest.mark)) {
    BucketSet in_dest;
    context_.tasks.Both(
        [&] {
          changed_ = source_tracker_->Changed(context_.source, part.source, entry_.source.checksums, source_then_,
                                              entry_.source.mark);
        },
        [&] {
          in_dest =
              dest_tracker_->Changed(context_.dest, part.dest, entry_.dest.checksums, dest_then_, entry_.dest.mark);
        });
    for (std::size_t bucket = 0; bucket < in_dest.size(); ++bucket) {
      if (in_dest[bucket]) (*changed_)[bucket] = true;
      if (!(*changed_)[bucket]) continue;
      entry_.source.checksums.Set(bucket, {});
      entry_.dest.checksums.Set(bucket, {});
    }
    skipped_ = {.source = static_cast<std::int64_t>(entry_.source.checksums.Total().rows),
                .dest = static_cast<std::int64_t>(entry_.dest.checksums.Total().rows)};
    if (3 * std::count(changed_->begin(), changed_->end(), true) <= 2 * std::ssize(*changed_)) return changed_;
  }
  StartAnew();
  return std::nullopt;
}

Selection BucketIndex::SelectChanged(const Selection& part) const {
  const auto select = [&](const ChangeDetector& detector, SessionPool& pool, const Scope& scope, bool& is_direct) {
    const std::string shortcut = pool.Labelled([&] { return detector.Shortcut(pool, *changed_); });
    is_direct = !shortcut.empty();
    return AllOf({shortcut, pool.dialect().RowsInBuckets(scope, hashing_, *changed_)});
  };
  Selection selection;
  selection.source =
      AllOf({part.source, select(*source_tracker_, context_.source, plan_.source, selection.source_is_direct)});
  selection.dest = AllOf({part.dest, select(*dest_tracker_, context_.dest, plan_.dest, selection.dest_is_direct)});
  return selection;
}

void BucketIndex::StartAnew() {
  changed_.reset();
  skipped_ = {};
  // The size is a guess, and only merging is free.
  const std::size_t buckets = BucketsFor(2 * static_cast<std::uint64_t>(plan_.Bytes()));
  entry_.source.checksums = BucketChecksums(buckets, source_tracker_->traits().hashes_rows);
  entry_.dest.checksums = BucketChecksums(mirrors_source_ ? 0 : buckets, dest_tracker_->traits().hashes_rows);
}

void BucketIndex::Abandon() {
  Invalidate();
  if (!changed_) return;
  context_.redo.full = true;
  throw Error(ErrorKind::kData, "the two sides put a row into different buckets", "Run with --full.");
}

void BucketIndex::Saw(const RowBatch& rows, const std::vector<std::uint32_t>& slots, const ChangeDetector& detector,
                      BucketChecksums& checksums) {
  auto slot = slots.begin();
  for (const Row row : rows) {
    if (changed_ && !(*changed_)[*slot % changed_->size()]) Abandon();
    checksums.Add(*slot++, 1, detector.Hash(row));
  }
}

void BucketIndex::SawSource(const RowBatch& rows, const std::vector<std::uint32_t>& slots) {
  Saw(rows, slots, *source_tracker_, entry_.source.checksums);
  seen_rows_ += rows.size();
  seen_bytes_ += rows.bytes().size();
}

void BucketIndex::SawDest(const RowBatch& rows, const std::vector<std::uint32_t>& slots) {
  Saw(rows, slots, *dest_tracker_, entry_.dest.checksums);
}

void BucketIndex::ApplyDelta(Row row, std::uint32_t slot, std::int64_t count) {
  entry_.dest.checksums.Add(slot, count, static_cast<std::uint64_t>(count) * dest_tracker_->Hash(row));
}

void BucketIndex::MarkLoaded(Session& session, const TableName& work) {
  entry_.dest.mark = context_.dest.Labelled([&] { return dest_tracker_->Mark(session, work); });
}

void BucketIndex::Checkpoint(Session& session, const TableName& work, std::vector<std::string> bookmark) {
  if (spoiled_) return;
  MarkLoaded(session, work);
  entry_.bookmark = std::move(bookmark);
  std::vector<std::pair<std::string, std::string>> entries;
  entries.emplace_back(key_, Encode());
  entry_.bookmark.clear();
  saver_ = {};
  saver_ = std::jthread([memory = context_.options.memory, entries = std::move(entries)] { memory->Save(entries); });
}

void BucketIndex::TakeOver(BucketIndex& other) {
  if (other.spoiled_) Invalidate();
  entry_.source.checksums = std::move(other.entry_.source.checksums);
  if (!mirrors_source_) entry_.dest.checksums = std::move(other.entry_.dest.checksums);
  seen_rows_ = entry_.source.checksums.Total().rows;
  seen_bytes_ = seen_rows_ * other.entry_.row_bytes;
  stamps_ = other.stamps_;
}

std::size_t BucketIndex::FittingBuckets() const {
  const std::uint64_t rows = std::max(entry_.source.checksums.Total().rows, entry_.dest.checksums.Total().rows);
  return BucketsFor(rows * std::min(RowBytes(), 2 * kBucketBytes));
}

std::uint64_t BucketIndex::RowBytes() const {
  return !changed_ && seen_rows_ > 0 ? seen_bytes_ / seen_rows_ : entry_.row_bytes;
}

std::string BucketIndex::Encode() {
  entry_.row_bytes = RowBytes();
  entry_.dest.mark = dest_tracker_->WithWrites(entry_.dest.mark, stamps_);
  return entry_.Encode();
}

std::optional<std::pair<std::string, std::string>> BucketIndex::Close() {
  saver_ = {};
  if (spoiled_) return std::nullopt;
  const std::size_t buckets = FittingBuckets();
  entry_.source.checksums.Fold(buckets);
  entry_.dest.checksums.Fold(buckets);
  return std::pair(key_, Encode());
}

}  // namespace dbsync
