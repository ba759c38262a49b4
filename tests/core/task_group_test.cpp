#include "core/task_group.h"

#include <gtest/gtest.h>

#include <latch>

#include "cause_of.h"

namespace dbsync {
namespace {

TEST(TaskGroup, ReportsTheFirstFailureWithItsOwnContext) {
  TaskGroup tasks({});
  std::latch started(4);
  const auto table = [&](std::size_t outer) {
    try {
      tasks.ForEach(2, 2, [&](std::size_t inner) {
        started.arrive_and_wait();
        if (outer == 1 && inner == 1) throw Error(ErrorKind::kData, "the cause");
        while (!tasks.stop().stop_requested()) std::this_thread::yield();
        throw Error(ErrorKind::kTransient, "a broken connection");
      });
    } catch (Error& error) {
      error.In("table " + std::to_string(outer));
      throw;
    }
  };
  EXPECT_EQ(CauseOf([&] { tasks.ForEach(2, 2, table); }), "table 1: the cause");
}

}  // namespace
}  // namespace dbsync
