#include "transfer/write/feed.h"

#include <array>

namespace dbsync::write {
namespace {

/// Batches change hands by swapping, so their buffers go round.
class Ring final : public RowReader {
 public:
  explicit Ring(std::stop_token stop) : stop_(std::move(stop)) {}

  void Fill(RowReader& rows) {
    for (RowBatch batch; rows.Next(batch);) {
      const auto lock = Await([&] { return given_ - taken_ < slots_.size(); });
      std::swap(batch, slots_.at(given_++ % slots_.size()));
    }
    const auto lock = Await([] { return true; });
    ended_ = true;
  }

  bool Next(RowBatch& batch) override {
    const auto lock = Await([&] { return taken_ < given_ || ended_; });
    if (taken_ == given_) return false;
    std::swap(batch, slots_.at(taken_++ % slots_.size()));
    return true;
  }

 private:
  /// The other thread looks again once the returned lock is gone.
  template <typename Condition>
  std::unique_lock<std::mutex> Await(const Condition& condition) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop_, condition);
    ThrowIfStopped(stop_);
    changed_.notify_one();
    return lock;
  }

  std::stop_token stop_;
  std::condition_variable_any changed_;
  std::mutex mutex_;  // Guards all below.
  std::array<RowBatch, 4> slots_;
  std::size_t given_ = 0;
  std::size_t taken_ = 0;
  bool ended_ = false;
};

}  // namespace

bool SliceStream::Draw(RowBatch& rows) {
  // Loaders that took small turns would keep meeting in the same pages of the destination's index.
  constexpr std::size_t kTurnBytes = std::size_t{2} << 20U;
  SessionPool& pool = table_.source;
  const std::lock_guard lock(mutex_);
  ThrowIfStopped(table_.tasks.stop());
  rows.Clear();
  if (ended_) return false;
  ended_ = true;  // It stays so if reading fails.
  ended_ = !pool.Labelled([&] {
    if (!reader_) {
      session_ = pool.Take();
      reader_ = session_->Scan(pool.dialect(), table_.plan.source, condition_);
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
  constexpr std::int64_t kFewestRows = 100'000;
  const std::int64_t size = plan_.spec->chunk_size.value_or(std::max(kFewestRows, plan_.source.table.rows / 1000));
  for (const Row row : batch) {
    task_.Change(row, &Counts::inserted);
    task_.Count({.source = 1});
    if (++in_chunk_ < size) continue;
    task_.Finish();
    in_chunk_ = 0;
  }
  if (in_chunk_ > 0) task_.Report();
  on_rows_(static_cast<std::int64_t>(batch.size()));
  return true;
}

void Pipe(TaskGroup& tasks, RowReader& rows, const std::function<void(RowReader&)>& consume) {
  Ring ring(tasks.stop());
  tasks.Both([&] { consume(ring); }, [&] { ring.Fill(rows); });
}

}  // namespace dbsync::write
