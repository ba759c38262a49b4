#include "service/jobs/registry.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "../store/store_fixture.h"
#include "service/jobs/job_executor.h"
#include "service/records/job_json.h"
#include "service/records/shard_sum.h"

namespace dbsync::service::jobs {
namespace {

using records::Items;
using records::NewTicket;
using records::RunRecord;
using records::RunTicket;
using records::SumShards;
using records::Trigger;
using testing::ElementsAre;

std::vector<std::string> Ids(const std::vector<Registry::RunPtr>& runs) {
  std::vector<std::string> ids;
  for (const Registry::RunPtr& run : runs) ids.push_back(run ? run->job.id : "unknown");
  return ids;
}

std::shared_ptr<Run> Create(Registry& registry, const std::string& id) {
  return registry.Create(NewTicket(id, Trigger::kRequest, Time()), Time());
}

TEST(Registry, GetAndListHaveLiveCounts) {
  Registry registry;
  Create(registry, "a");
  Job& job = Create(registry, "b")->job();
  job.Report(job.Add({.table = "t"}), {.inserted = 2});
  job.Report(job.Add({.table = "t"}), {.updated = 3});

  EXPECT_EQ(registry.Get("b", Items::kWith)->job.progress.counts.Transferred(), 5);
  EXPECT_EQ(nlohmann::json::parse(registry.List(0, Items::kWith).at(1)->items).size(), 2);
  EXPECT_FALSE(registry.Get("absent", Items::kWith));
  const std::vector<std::string> ids = {"b", "absent", "a"};
  EXPECT_THAT(Ids(registry.List(ids, Items::kWith)), ElementsAre("b", "unknown", "a"));
}

TEST(Registry, AnIdHasOneLiveRun) {
  Registry registry;
  const auto first = Create(registry, "a");
  EXPECT_EQ(Create(registry, "a"), nullptr);
  first->job().Done(Time());
  const auto second = Create(registry, "a");
  registry.Remove(*first);
  EXPECT_EQ(registry.Find("a"), second);
}

TEST(Registry, ForgetsOldRunsButNoLiveOne) {
  Registry registry;
  Create(registry, "live");
  for (std::size_t i = 0; i < 2 * Registry::kEndedRunsKept; ++i)
    Create(registry, std::to_string(i))->job().Done(Time());
  EXPECT_EQ(registry.List(store::run_table::kAll, Items::kWithout).size(), Registry::kEndedRunsKept + 1);
  EXPECT_TRUE(registry.Get("live", Items::kWithout));
  EXPECT_FALSE(registry.Get("0", Items::kWithout));
}

TEST(Registry, ListsLiveJobsAndThenTheMostRecent) {
  Registry registry;
  Create(registry, "older")->job().Done(FromUnixMillis(2));
  Create(registry, "newest")->job().Done(FromUnixMillis(3));
  Create(registry, "oldest")->job().Done(FromUnixMillis(1));
  Create(registry, "live");
  EXPECT_THAT(Ids(registry.List(2, Items::kWithout)), ElementsAre("live", "newest", "older"));
}

class StoredRegistry : public store::StoreFixture {
 protected:
  // Begins a run in another process.
  RunTicket BeginElsewhere(const std::string& id) {
    RunTicket ticket = NewTicket(id, Trigger::kRequest, now_);
    other_->Record([&](store::Connection& connection) { other_->recorder().Begin(connection, {.ticket = ticket}); });
    return ticket;
  }

  const std::unique_ptr<store::Store> store_ = Open();
  const std::unique_ptr<store::Store> other_ = Open();
  Registry registry_{store_.get()};
};

TEST_F(StoredRegistry, AnswersForLiveAndStoredRunsAlike) {
  End(*other_, BeginElsewhere("ended"));
  BeginElsewhere("elsewhere");
  Job& job = JobExecutor(registry_, store_.get()).Enqueue({}, NewTicket("own", Trigger::kRequest, now_))->job();
  job.Report(job.Add({.table = "t"}), {.inserted = 2});

  const std::vector<Registry::RunPtr> listed = registry_.List(10, Items::kWith);
  ASSERT_THAT(Ids(listed), ElementsAre("elsewhere", "own", "ended"));
  EXPECT_EQ(listed[1]->job.progress.counts.inserted, 2);
  EXPECT_EQ(registry_.Get("ended", Items::kWith)->job.status, Status::kDone);
  EXPECT_FALSE(registry_.Get("absent", Items::kWith));
  EXPECT_TRUE(registry_.TryGet("own", Items::kWith));
  EXPECT_FALSE(registry_.TryGet("elsewhere", Items::kWith));
}

TEST_F(StoredRegistry, CancelsALiveRunOfAnotherProcess) {
  const RunTicket ticket = BeginElsewhere("a");
  EXPECT_TRUE(registry_.Cancel("a"));
  End(*other_, ticket, Status::kCancelled);
  EXPECT_FALSE(registry_.Cancel("a"));
}

TEST(JobJson, AnyBytesStayText) {
  const std::string odd("\"\\\n\0\xff", 5);
  const std::vector<JobState> jobs = {{.id = odd, .error = odd, .items = {{odd, odd}}, .notices = {odd}}};
  const nlohmann::json job = nlohmann::json::parse(records::JobsJson(jobs)).at("Jobs").at(0);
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
}  // namespace dbsync::service::jobs
