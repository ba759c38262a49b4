#include "service/support/ticker.h"

#include <spdlog/spdlog.h>

#include <exception>
#include <utility>

namespace dbsync::service::support {

Ticker::Ticker(std::string name, std::chrono::milliseconds first_delay, Task task)
    : name_(std::move(name)),
      task_(std::move(task)),
      thread_([this, first_delay](const std::stop_token& stop) { Loop(first_delay, stop); }) {}

void Ticker::Wake() {
  const std::lock_guard lock(mutex_);
  is_woken_ = true;
  woken_.notify_one();
}

void Ticker::Loop(std::chrono::milliseconds delay, const std::stop_token& stop) {
  std::string last_failure;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      woken_.wait_for(lock, stop, delay, [this] { return is_woken_; });
      is_woken_ = false;
    }
    if (stop.stop_requested()) return;
    try {
      delay = task_();
      if (!std::exchange(last_failure, {}).empty()) spdlog::info("{}: recovered", name_);
    } catch (const std::exception& error) {
      delay = std::chrono::seconds(1);
      if (std::exchange(last_failure, error.what()) != error.what()) spdlog::error("{}: {}", name_, error.what());
    }
  }
}

}  // namespace dbsync::service::support
