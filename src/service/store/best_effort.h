#pragma once

#include <chrono>
#include <functional>
#include <mutex>

namespace dbsync::service::store {

/// Uses the store for something that a run can do without. Any thread may call it.
class BestEffort {
 public:
  /// Returns whether `use` ran and did not throw. The first failure of a series is logged as a warning. After a slow
  /// failure, uses are skipped for a while, so that a store that hangs costs a small share of the run's time.
  bool Try(const std::function<void()>& use);

 private:
  using Steady = std::chrono::steady_clock;

  std::mutex mutex_;
  Steady::time_point skip_until_;   // Guarded by mutex_.
  Steady::time_point quiet_until_;  // Guarded by mutex_.
};

}  // namespace dbsync::service::store
