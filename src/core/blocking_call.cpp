#include "core/blocking_call.h"

#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include "core/task_group.h"

namespace dbsync {
namespace {

/// The destructor of each future joins its thread.
struct AbandonedCalls {
  std::mutex mutex;
  std::list<std::future<void>> calls;  // Guarded by mutex.
};

/// Made on first use, and so destroyed before the libraries that were in use by then.
AbandonedCalls& Abandoned() {
  static AbandonedCalls abandoned;
  return abandoned;
}

struct Completion {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool ended = false;  // Guarded by mutex.
};

}  // namespace

void RunAbandonable(std::function<void()> call, const std::stop_token& stop,
                    std::optional<std::chrono::milliseconds> patience) {
  ThrowIfStopped(stop);
  const auto completion = std::make_shared<Completion>();
  std::future<void> result = std::async(std::launch::async, [completion, call = std::move(call)]() mutable {
    const std::shared_ptr<void> on_return(nullptr, [&](void* /*unused*/) {
      const std::lock_guard lock(completion->mutex);
      completion->ended = true;
      completion->changed.notify_all();
    });
    // What the call owns ends on this thread, since closing a connection may block too.
    std::exchange(call, nullptr)();
  });

  std::unique_lock lock(completion->mutex);
  const auto has_ended = [&] { return completion->ended; };
  const bool ended = patience ? completion->changed.wait_for(lock, stop, *patience, has_ended)
                              : completion->changed.wait(lock, stop, has_ended);
  lock.unlock();
  if (ended) return result.get();

  JoinAbandonedCalls({});
  const std::lock_guard adding(Abandoned().mutex);
  Abandoned().calls.push_back(std::move(result));
  ThrowIfStopped(stop);
}

bool JoinAbandonedCalls(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const std::lock_guard lock(Abandoned().mutex);
  Abandoned().calls.remove_if(
      [&](const std::future<void>& call) { return call.wait_until(deadline) == std::future_status::ready; });
  return Abandoned().calls.empty();
}

}  // namespace dbsync
