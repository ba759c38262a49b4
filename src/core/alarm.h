#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace dbsync {

/// Returns after `delay`, or with false as soon as a stop is requested.
inline bool SleepFor(std::chrono::milliseconds delay, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, delay, [&] { return stop.stop_requested(); });
}

/// Calls `ring` on a thread of its own once `delay` has passed, unless it is destroyed first or there is no delay.
class Alarm {
 public:
  Alarm(std::optional<std::chrono::milliseconds> delay, std::function<void()> ring) {
    if (!delay) return;
    thread_ = std::jthread([delay, ring = std::move(ring)](const std::stop_token& stop) {
      if (SleepFor(*delay, stop)) ring();
    });
  }

 private:
  std::jthread thread_;
};

}  // namespace dbsync
