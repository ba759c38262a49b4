#pragma once

#include <csignal>
#include <stop_token>
#include <thread>

namespace dbsync::cli {

/// Turns the first SIGINT or SIGTERM into a stop request; the second ends the process.
/// Make it before any other thread, so that those inherit the blocked signals.
class Interrupt {
 public:
  Interrupt();
  ~Interrupt();

  std::stop_token token() const { return stop_.get_token(); }

 private:
  void Wait(const std::stop_token& closing);

  sigset_t signals_{};
  std::stop_source stop_;
  std::jthread waiter_;
};

}  // namespace dbsync::cli
