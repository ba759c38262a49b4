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

void RunAbandonable(std::function<void()> call, const std::stop_token& stop) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool ended = false;          // Guarded by mutex.
    std::exception_ptr failure;  // Guarded by mutex.
  };
  ThrowIfStopped(stop);
  const auto outcome = std::make_shared<Outcome>();
  std::thread worker([outcome, call = std::move(call)] {
    std::exception_ptr failure;
    try {
      call();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(outcome->mutex);
    outcome->failure = std::move(failure);
    outcome->ended = true;
    outcome->changed.notify_all();
  });
  std::unique_lock lock(outcome->mutex);
  if (!outcome->changed.wait(lock, stop, [&] { return outcome->ended; })) {
    worker.detach();
    ThrowIfStopped(stop);
  }
  worker.join();
  if (outcome->failure) std::rethrow_exception(outcome->failure);
}

}  // namespace dbsync
