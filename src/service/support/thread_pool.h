#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace dbsync::service::support {

/// Asio's thread pool, without its headers. Its destructor waits for all tasks, so declare it after what they use.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads);
  ~ThreadPool();

  /// Any thread may call it. A task that throws is logged.
  void Post(std::function<void()> task);

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace dbsync::service::support
