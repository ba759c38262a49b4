#include "transfer/write/feed.h"

namespace dbsync {

bool SliceStream::Draw(RowBatch& rows) {
  // Loaders that took small turns would keep meeting in the same pages of the destination's index.
  constexpr std::size_t kTurnBytes = std::size_t{2} << 20U;
  SessionPool& pool = table_.context.source;
  const std::lock_guard lock(mutex_);
  ThrowIfStopped(table_.context.tasks.stop());
  rows.Clear();
  if (ended_) return false;
  ended_ = true;  // It stays so if reading fails.
  ended_ = !pool.Labelled([&] {
    if (!reader_) {
      session_ = pool.Take();
      reader_ = session_->Scan(pool.dialect(), table_.plan.source, AllOf({table_.selection.source, slice_}));
    }
    bool more = reader_->Next(rows);
    while (shared_ && more && rows.bytes().size() < kTurnBytes && (more = reader_->Next(next_))) rows.Append(next_);
    return more;
  });
  if (ended_) {
    reader_.reset();
    session_.reset();
  }
  return !rows.empty();
}

bool Feed::Next(RowBatch& batch) {
  if (!stream_->Draw(batch)) return false;
  pipeline_.FromSource(batch);
  pipeline_.Loading(batch);
  Book(batch);
  return true;
}

void Feed::CloseChunk() {
  if (chunk_) std::exchange(chunk_, std::nullopt)->Flush(Status::kDone);
  in_chunk_ = 0;
}

void Feed::Book(const RowBatch& batch) {
  constexpr std::int64_t kFewestRows = 100'000;
  const std::int64_t expected = table_.plan.source.table.rows;
  const std::int64_t size = table_.plan.spec->chunk_size.value_or(std::max(kFewestRows, expected / 1000));
  for (const Row row : batch) {
    if (!chunk_) chunk_ = table_.accounts.Open();
    chunk_->Change(row, &Counts::inserted);
    chunk_->Count({.source = 1});
    if (++in_chunk_ == size) CloseChunk();
  }
  if (chunk_) chunk_->Flush();
  // With no estimate to go by, each batch takes a small share of what is left.
  const double share =
      expected > 0 ? static_cast<double>(batch.size()) / static_cast<double>(expected) : (1 - reported_) / 500;
  reported_ += share;
  step_.Advance(share);
}

}  // namespace dbsync
