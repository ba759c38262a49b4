#include "service/jobs/registry.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "service/records/job_json.h"
#include "service/records/shard_sum.h"

namespace dbsync {
namespace {

std::shared_ptr<Run> Create(Registry& registry, const std::string& id) {
  return registry.Create(NewTicket(id, Trigger::kRequest, Time()), Time());
}

TEST(Registry, GetAndListHaveLiveCounts) {
  Registry registry;
  Create(registry, "a");
  Job& job = Create(registry, "b")->job();
  job.Report(job.Add({.table = "t"}), {.inserted = 2});
  job.Report(job.Add({.table = "t"}), {.updated = 3});

  EXPECT_EQ(registry.Get("b")->progress.counts.Transferred(), 5);
  EXPECT_EQ(registry.List().at(1).items.size(), 2);
  EXPECT_FALSE(registry.Get("absent"));
  const std::vector<JobState> chosen = registry.List(std::vector<std::string>{"b", "absent", "a"});
  ASSERT_EQ(chosen.size(), 2);
  EXPECT_EQ(chosen[0].id + chosen[1].id, "ba");
}

TEST(Registry, AnIdHasOneLiveRun) {
  Registry registry;
  const auto first = Create(registry, "a");
  EXPECT_EQ(Create(registry, "a"), nullptr);
  first->job().Done(Time());
  const auto second = Create(registry, "a");
  registry.Remove(*first);
  EXPECT_EQ(registry.Runs(), std::vector{second});
}

TEST(Registry, ForgetsOldRunsButNoLiveOne) {
  Registry registry;
  Create(registry, "live");
  for (std::size_t i = 0; i < 2 * Registry::kEndedRunsKept; ++i)
    Create(registry, std::to_string(i))->job().Done(Time());
  EXPECT_EQ(registry.List().size(), Registry::kEndedRunsKept + 1);
  EXPECT_TRUE(registry.Get("live"));
  EXPECT_FALSE(registry.Get("0"));
}

TEST(JobJson, AnyBytesStayText) {
  const std::string odd("\"\\\n\0\xff", 5);
  const std::vector<JobState> jobs = {{.id = odd, .error = odd, .items = {{odd, odd}}, .notices = {odd}}};
  const nlohmann::json job = nlohmann::json::parse(JobsJson(jobs)).at("Jobs").at(0);
  for (const char* field : {"/ID", "/Error", "/Items/0/Table", "/Items/0/Partition", "/Notices/0"}) {
    EXPECT_EQ(job.at(nlohmann::json::json_pointer(field)), odd.substr(0, 4) + "\uFFFD") << field;
  }
}

RunRecord ShardRun(int index, Status status, double pct) {
  return {.ticket = {.shard = {index, 2}},
          .job = {.status = status,
                  .error = status == Status::kError ? "broke" : "",
                  .end_time = status == Status::kRunning ? std::nullopt : std::optional(Time()),
                  .progress = {pct, {.inserted = 5}}},
          .items = "[" + std::to_string(index) + "]"};
}

TEST(ShardSum, IsDoneOnlyWhenEveryShardIs) {
  const RunRecord done = ShardRun(0, Status::kDone, 100);
  const RunRecord failed = ShardRun(1, Status::kError, 20);
  EXPECT_EQ(SumShards({done}).job.status, Status::kQueued);
  EXPECT_EQ(SumShards({done, ShardRun(1, Status::kRunning, 50)}).job.progress.pct, 75);
  EXPECT_EQ(SumShards({done, failed}).job.error, "shard 1/2: broke");

  const RunRecord retried = SumShards({done, failed, ShardRun(1, Status::kDone, 100)});
  EXPECT_EQ(retried.job.status, Status::kDone);
  EXPECT_EQ(retried.job.progress.counts.inserted, 10);
  EXPECT_EQ(retried.items, "[0,1]");
}

}  // namespace
}  // namespace dbsync
