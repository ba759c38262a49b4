#include "core/task_group.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <thread>
#include <vector>

#include "core/error.h"

namespace dbsync {

void ThrowIfStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::kCancelled, "the run was cancelled");
}

void TaskGroup::ForEach(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> next = 0;
  std::exception_ptr cause;  // Both are guarded by mutex_.
  std::exception_ptr effect;
  const auto serve = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        ThrowIfStopped(stop());
        work(index);
      }
    } catch (...) {
      {
        const std::lock_guard lock(mutex_);
        const bool is_cause = !cause && bearer_.value_or(std::this_thread::get_id()) == std::this_thread::get_id();
        (is_cause ? cause : effect) = std::current_exception();
        if (is_cause) bearer_ = caller;
      }
      stop_.request_stop();
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < std::min(count, threads); ++i) others.emplace_back(serve);
    serve();
  }
  if (cause || effect) std::rethrow_exception(cause ? cause : effect);
}

}  // namespace dbsync
