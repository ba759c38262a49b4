#pragma once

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

}  // namespace dbsync
