#include "service/support/thread_pool.h"

#include <spdlog/spdlog.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <exception>
#include <utility>

namespace dbsync::service::support {

struct ThreadPool::Threads : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

ThreadPool::ThreadPool(std::size_t threads) : threads_(std::make_unique<Threads>(threads)) {}

ThreadPool::~ThreadPool() { threads_->join(); }

void ThreadPool::Post(std::function<void()> task) {
  boost::asio::post(threads_->get_executor(), [task = std::move(task)] {
    try {
      task();
    } catch (const std::exception& error) {
      spdlog::error("{}", error.what());
    }
  });
}

}  // namespace dbsync::service::support
