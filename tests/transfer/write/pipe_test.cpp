#include <gtest/gtest.h>

#include "cause_of.h"
#include "transfer/write/feed.h"

namespace dbsync::write {
namespace {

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
}  // namespace dbsync::write
