#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <stop_token>

#include "service/store/hook_table.h"
#include "service/store/store.h"
#include "service/support/thread_pool.h"
#include "service/support/ticker.h"

namespace dbsync::service::hooks {

/// Delivers the calls in the store's outbox, at least once each, on threads of its own.
class HookSender {
 public:
  /// With the backoff, a call is given up after about a day.
  static constexpr int kMostAttempts = 150;

  explicit HookSender(store::Store& store);

  /// Aborts the calls in flight; they stay in the outbox.
  ~HookSender();

  /// Looks for calls now. Any thread may call it.
  void Wake() { ticker_.Wake(); }

  /// Delivers what is due, but waits no longer than `timeout`.
  void Flush(std::chrono::milliseconds timeout);

 private:
  bool SendDue();  // Returns whether it started any.
  void Send(const store::hook_table::Call& call);

  store::Store& store_;
  std::stop_source stop_;
  std::mutex taking_;  // Held while calls are taken from the outbox.
  std::atomic<int> under_way_ = 0;
  support::ThreadPool threads_;
  support::Ticker ticker_;
};

}  // namespace dbsync::service::hooks
