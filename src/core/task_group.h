#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

namespace dbsync {

/// Throws a cancelled error if a stop was requested.
void ThrowIfStopped(const std::stop_token& stop);

/// The threads of one attempt at a job. The first failure stops all of them, and their connections with them.
class TaskGroup {
 public:
  explicit TaskGroup(const std::stop_token& cancel) : on_cancel_(cancel, [this] { stop_.request_stop(); }) {}

  /// Calls `work` with 0 to `count` - 1, on up to `threads` threads of which the caller's is one. Calls may nest.
  /// The outermost rethrows the tasks's first failure, rather than the broken connections that follow from it.
  void ForEach(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work);

  void Both(const std::function<void()>& first, const std::function<void()>& second) {
    ForEach(2, 2, [&](std::size_t index) { index == 0 ? first() : second(); });
  }

  std::stop_token stop() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_cancel_;
  std::mutex mutex_;
  /// The thread on which the first failure travels up, gaining context as it goes. Guarded by mutex_.
  std::optional<std::thread::id> bearer_;
};

/// A latch that a stop opens.
class Rendezvous {
 public:
  explicit Rendezvous(std::size_t threads) : missing_(threads) {}

  /// Returns when all threads have arrived and the last has run `then`, or after `patience`.
  void ArriveAndWait(std::chrono::seconds patience, const std::stop_token& stop,
                     const std::function<void()>& then = {}) {
    std::unique_lock lock(mutex_);
    if (missing_ == 1 && then) then();
    if (--missing_ == 0) complete_.notify_all();
    complete_.wait_for(lock, stop, patience, [&] { return missing_ == 0; });
    ThrowIfStopped(stop);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any complete_;
  std::size_t missing_;  // Guarded by mutex_.
};

}  // namespace dbsync
