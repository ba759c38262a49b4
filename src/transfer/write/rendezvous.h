#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <stop_token>

namespace dbsync {

/// A latch with a limit to its patience.
class Rendezvous {
 public:
  explicit Rendezvous(std::size_t threads) : missing_(threads) {}

  /// Returns when all threads have arrived, after `patience`, or on a stop.
  void ArriveAndWait(std::chrono::milliseconds patience, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (--missing_ == 0) complete_.notify_all();
    complete_.wait_for(lock, stop, patience, [&] { return missing_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any complete_;
  std::size_t missing_;  // Guarded by mutex_.
};

}  // namespace dbsync
