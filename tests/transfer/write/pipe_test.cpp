#include "core/task_group.h"

#include <gtest/gtest.h>

#include <latch>

#include "core/error.h"
#include "transfer/write/pipe.h"

namespace dbsync {
namespace {

template <typename Call>
std::string CauseOf(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.cause();
  }
  return "no error";
}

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

/// Gives one numbered row to a batch, and then ends or fails.
class Numbers final : public RowReader {
 public:
  Numbers(int count, bool fails) : count_(count), fails_(fails) {}

  bool Next(RowBatch& batch) override {
    if (next_ == count_ && fails_) throw Error(ErrorKind::kTransient, "the stream broke");
    if (next_ == count_) return false;
    batch.Clear();
    batch.Add(Row(std::to_string(next_++)));
    return true;
  }

 private:
  int count_;
  bool fails_;
  int next_ = 0;
};

TEST(Pipe, PassesOnEveryRowInOrder) {
  TaskGroup tasks({});
  Numbers numbers(1000, false);
  int seen = 0;
  Pipe(tasks, numbers,
       [&](RowReader& rows) { ForEachRow(rows, [&](Row row) { EXPECT_EQ(row.bytes(), std::to_string(seen++)); }); });
  EXPECT_EQ(seen, 1000);
}

TEST(Pipe, NeverShowsABrokenStreamAsEnded) {
  TaskGroup tasks({});
  Numbers numbers(10, true);
  const auto consume = [](RowReader& rows) {
    ForEachRow(rows, [](Row /*row*/) {});
    ADD_FAILURE() << "the rows ended";
  };
  EXPECT_EQ(CauseOf([&] { Pipe(tasks, numbers, consume); }), "the stream broke");
}

TEST(Pipe, StopsReadingWhenTheConsumerFails) {
  TaskGroup tasks({});
  Numbers numbers(1000, false);
  const auto consume = [](RowReader& /*rows*/) { throw Error(ErrorKind::kData, "refused"); };
  EXPECT_EQ(CauseOf([&] { Pipe(tasks, numbers, consume); }), "refused");
}

}  // namespace
}  // namespace dbsync
