#include "core/job.h"

#include <gmock/gmock.h>

#include <thread>

namespace dbsync {
namespace {

constexpr Time kStart{std::chrono::seconds(1)};
constexpr Time kEnd{std::chrono::seconds(2)};

TEST(Job, SumsItsItemsAndIsChunkedOnceATableHasTwo) {
  Job job("shop", "1", kStart);
  job.Report(job.Add({.table = "a"}), {.source = 5, .inserted = 2});
  job.Report(job.Add({.table = "b"}), {.source = 1, .updated = 1, .deleted = 4});
  EXPECT_FALSE(job.Update().chunked);
  job.Add({.table = "a"});

  const JobState state = job.Update();
  EXPECT_TRUE(state.chunked);
  EXPECT_EQ(state.progress.counts, (Counts{.source = 6, .inserted = 2, .updated = 1, .deleted = 4}));
  EXPECT_EQ(state.progress.counts.Transferred(), 3);
}

TEST(Job, PctNeverFallsAndIsFullOnlyWhenDone) {
  Job job("shop", "1", kStart);
  job.Advance(0.5);
  job.Advance(0.25);
  job.Restart();
  EXPECT_EQ(job.Summary().progress.pct, 50);
  job.Advance(1);
  EXPECT_LT(job.Summary().progress.pct, 100);
  EXPECT_TRUE(job.IsRunning());

  job.Done(kEnd);
  EXPECT_EQ(job.Summary().progress.pct, 100);
  EXPECT_EQ(job.Summary().status, Status::kDone);
  EXPECT_FALSE(job.IsRunning());
}

TEST(Job, DoneKeepsTheFirstFailure) {
  Job job("shop", "1", kStart);
  job.Add({.table = "a"});
  job.Fail(Status::kError, "first");
  job.Fail(Status::kCancelled, "second");
  job.Done(kEnd);

  const JobState state = job.Update();
  EXPECT_EQ(state.status, Status::kError);
  EXPECT_EQ(state.error, "first");
  EXPECT_EQ(state.end_time, kEnd);
  EXPECT_EQ(state.items.at(0).status, Status::kError);
  EXPECT_LT(state.progress.pct, 100);
}

TEST(Job, TellsEachNoticeOnce) {
  Job job("shop", "1", kStart);
  for (const char* text : {"a", "b", "a"}) job.Notice(text);
  EXPECT_THAT(job.Summary().notices, testing::ElementsAre("a", "b"));
}

TEST(Job, ReadersSeeSumsThatMatchTheItemsWhileWorkersReport) {
  constexpr int kWorkers = 4;
  constexpr int kBatches = 2000;
  Job job("shop", "1", kStart);
  std::vector<std::jthread> workers;
  for (int worker = 0; worker < kWorkers; ++worker) {
    workers.emplace_back([&job] {
      const std::size_t item = job.Add({.table = "a"});
      for (int batch = 0; batch < kBatches; ++batch) job.Report(item, {.source = 1});
    });
  }
  for (int poll = 0; poll < kBatches; ++poll) {
    const JobState state = job.Update();
    Counts sum;
    for (const Transferable& item : state.items) sum += item.counts;
    ASSERT_EQ(state.progress.counts, sum);
  }
  workers.clear();
  EXPECT_EQ(job.Summary().progress.counts.source, kWorkers * kBatches);
}

}  // namespace
}  // namespace dbsync
