#include "transfer/capture/checksum_recorder.h"

#include "transfer/model/failures.h"
#include "transfer/plan/planner.h"

namespace dbsync::capture {

void ChecksumRecorder::Saw(bool in_source, const RowBatch& rows, const std::vector<std::uint32_t>& slots) {
  BucketChecksums& checksums = (in_source ? state_.source : state_.dest).checksums;
  const ChangeDetector& detector = in_source ? source_ : dest_;
  if (checksums.size() == 0) return;
  auto slot = slots.begin();
  for (const Row row : rows) {
    if (changed_ && !(*changed_)[*slot % changed_->size()]) Abandon();
    checksums.Add(*slot++, 1, detector.Hash(row));
  }
  if (!in_source) return;
  seen_rows_ += rows.size();
  seen_bytes_ += rows.bytes().size();
}

void ChecksumRecorder::ApplyDelta(Row row, std::uint32_t slot, std::int64_t count) {
  BucketChecksums& checksums = state_.dest.checksums;
  if (checksums.size() > 0) checksums.Add(slot, count, static_cast<std::uint64_t>(count) * dest_.Hash(row));
}

void ChecksumRecorder::Abandon() {
  Invalidate();
  if (!changed_) return;
  throw NeedsPrecautions({ErrorKind::kData, "the two sides put a row into different buckets", "Run with --full."},
                         {.read_all = true});
}

void ChecksumRecorder::TakeOver(ChecksumRecorder& other) {
  if (other.is_invalid_) Invalidate();
  state_.source.checksums = std::move(other.state_.source.checksums);
  if (state_.dest.checksums.size() > 0) state_.dest.checksums = std::move(other.state_.dest.checksums);
  seen_rows_ = state_.source.checksums.Total().rows;
  seen_bytes_ = seen_rows_ * other.state_.row_bytes;
  own_ = other.own_;
}

std::optional<std::string> ChecksumRecorder::Encode(std::vector<std::string> position) {
  if (is_invalid_) return std::nullopt;
  if (!changed_ && seen_rows_ > 0) state_.row_bytes = seen_bytes_ / seen_rows_;
  if (position.empty()) {
    const std::size_t buckets = state_.FittingBuckets();
    for (BucketState::Side* side : {&state_.source, &state_.dest}) side->checksums.Fold(buckets);
  }
  state_.position = std::move(position);
  state_.dest.mark = dest_.WithWrites(state_.dest.mark, own_);
  return state_.Encode();
}

}  // namespace dbsync::capture
