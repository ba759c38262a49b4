#include "transfer/write/pipe.h"

#include <array>
#include <condition_variable>

namespace dbsync {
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

void Pipe(TaskGroup& tasks, RowReader& rows, const std::function<void(RowReader&)>& consume) {
  Ring ring(tasks.stop());
  tasks.Both([&] { consume(ring); }, [&] { ring.Fill(rows); });
}

}  // namespace dbsync
