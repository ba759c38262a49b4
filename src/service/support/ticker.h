#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace dbsync::service::support {

/// A thread that runs a task again and again, until it is destroyed. A task that throws is reported once and
/// tried again each second. Declare it after the members that the task uses.
class Ticker {
 public:
  /// Returns how long to sleep before the next call.
  using Task = std::function<std::chrono::milliseconds()>;

  /// `name` starts the log's lines.
  Ticker(std::string name, std::chrono::milliseconds first_delay, Task task);

  /// Cuts the current or the next sleep short. Any thread may call it.
  void Wake();

 private:
  void Loop(std::chrono::milliseconds delay, const std::stop_token& stop);

  const std::string name_;
  const Task task_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_woken_ = false;  // Guarded by mutex_.
  std::jthread thread_;
};

}  // namespace dbsync::service::support
