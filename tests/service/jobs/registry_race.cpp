// Built with ThreadSanitizer, which fails the test at the first data race.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <vector>

#include "service/jobs/registry.h"

namespace dbsync::service::jobs {
namespace {

using records::Items;

constexpr int kJobs = 3;
constexpr int kRunsPerJob = 20;
constexpr int kWorkers = 3;
constexpr int kBatches = 50;

void RunOnce(Registry& registry, const std::string& id) {
  const std::shared_ptr<Run> run = registry.Create(records::NewTicket(id, records::Trigger::kRequest, Time()), Time());
  ASSERT_NE(run, nullptr);
  Job& job = run->job();
  job.Start(Time());
  std::vector<std::jthread> workers;
  workers.reserve(kWorkers);
  for (int worker = 0; worker < kWorkers; ++worker) {
    workers.emplace_back([&job] {
      const std::size_t item = job.Add({.table = "t"});
      for (int batch = 1; batch <= kBatches; ++batch) {
        job.Report(item, {.source = 2, .inserted = 1});
        job.Advance(static_cast<double>(batch) / kBatches);
      }
    });
  }
  workers.clear();
  run->End(Time(),
           [](const records::RunRecord& ended) { EXPECT_EQ(ended.job.progress.counts.inserted, kWorkers * kBatches); });
}

void ExpectConsistent(const records::RunRecord& run, double& pct_before) {
  const JobState& job = run.job;
  Counts sums;
  for (const nlohmann::json& item : nlohmann::json::parse(run.items)) {
    sums += {.source = item.at("SourceCount"), .inserted = item.at("Inserted")};
  }
  EXPECT_EQ(job.progress.counts, sums);
  EXPECT_EQ(job.progress.pct == 100, job.status == Status::kDone);
  EXPECT_GE(job.progress.pct, pct_before);
  pct_before = job.progress.pct;
}

void Poll(Registry& registry, const std::stop_token& stop) {
  const std::vector<std::string> ids = {"0", "2", "absent"};
  std::map<std::string, double> pct_by_run;
  const auto check = [&](const Registry::RunPtr& run) {
    if (run) ExpectConsistent(*run, pct_by_run[run->job.run_id]);
  };
  while (!stop.stop_requested()) {
    std::ranges::for_each(registry.List(kJobs, Items::kWith), check);
    std::ranges::for_each(registry.List(ids, Items::kWith), check);
    const Registry::RunPtr live = registry.TryGet("1", Items::kWith);
    check(live);
    EXPECT_FALSE(live && live->job.end_time);
    std::this_thread::yield();
  }
}

TEST(RegistryRace, PollersSeeConsistentJobsWhileWorkersWrite) {
  Registry registry;
  const std::jthread first_poller([&](const std::stop_token& stop) { Poll(registry, stop); });
  const std::jthread second_poller([&](const std::stop_token& stop) { Poll(registry, stop); });
  std::vector<std::jthread> jobs;
  jobs.reserve(kJobs);
  for (int id = 0; id < kJobs; ++id) {
    jobs.emplace_back([&registry, id] {
      for (int run = 0; run < kRunsPerJob; ++run) RunOnce(registry, std::to_string(id));
    });
  }
  jobs.clear();
  EXPECT_EQ(registry.List(kJobs, Items::kWithout).size(), kJobs);
}

}  // namespace
}  // namespace dbsync::service::jobs
