// Built with ThreadSanitizer, which fails the test at the first data race.
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <thread>
#include <vector>

#include "service/jobs/registry.h"

namespace dbsync {
namespace {

constexpr int kJobs = 3;
constexpr int kRunsPerJob = 20;
constexpr int kWorkers = 3;
constexpr int kBatches = 50;

void RunOnce(Registry& registry, const std::string& id) {
  const std::shared_ptr<Run> run = registry.Create(NewTicket(id, Trigger::kRequest, Time()), Time());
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
  run->End(Time(), [](const RunRecord& ended) { EXPECT_EQ(ended.job.progress.counts.inserted, kWorkers * kBatches); });
}

void ExpectConsistent(const JobState& job, double& pct_before) {
  Counts sums;
  for (const Transferable& item : job.items) sums += item.counts;
  EXPECT_EQ(job.progress.counts, sums);
  EXPECT_EQ(job.progress.pct == 100, job.status == Status::kDone);
  EXPECT_GE(job.progress.pct, pct_before);
  pct_before = job.progress.pct;
}

void Poll(Registry& registry, const std::stop_token& stop) {
  const std::vector<std::string> ids = {"0", "2", "absent"};
  std::map<std::string, double> pct_by_run;
  while (!stop.stop_requested()) {
    for (const JobState& job : registry.List()) ExpectConsistent(job, pct_by_run[job.run_id]);
    for (const JobState& job : registry.List(ids)) ExpectConsistent(job, pct_by_run[job.run_id]);
    for (const std::shared_ptr<Run>& run : registry.Runs()) {
      EXPECT_EQ(run->Snapshot()->job.id, run->ticket().id);
      if (const auto glance = run->Glance(true)) {
        EXPECT_FALSE(glance->job.end_time);
      }
    }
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
  EXPECT_EQ(registry.List().size(), kJobs);
}

}  // namespace
}  // namespace dbsync
