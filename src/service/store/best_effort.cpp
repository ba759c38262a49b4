#include "service/store/best_effort.h"

#include <spdlog/spdlog.h>

#include <exception>

namespace dbsync::service::store {

bool BestEffort::Try(const std::function<void()>& use) {
  constexpr int kBackoffFactor = 10;
  constexpr std::chrono::hours kEndOfSeries(1);
  const Steady::time_point start = Steady::now();
  if (const std::lock_guard lock(mutex_); start < skip_until_) return false;
  try {
    use();
    return true;
  } catch (const std::exception& error) {
    const Steady::time_point now = Steady::now();
    const std::lock_guard lock(mutex_);
    if (now >= quiet_until_)
      spdlog::warn("{}\n  Continuing without the store: the run may be slower, and missing from the history.",
                   error.what());
    quiet_until_ = now + kEndOfSeries;
    skip_until_ = now + kBackoffFactor * (now - start);
    return false;
  }
}

}  // namespace dbsync::service::store
