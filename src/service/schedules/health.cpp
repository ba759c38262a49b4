#include "service/schedules/health.h"

#include <array>
#include <set>
#include <utility>

#include "service/records/shard_sum.h"
#include "service/store/hook_table.h"
#include "service/store/lease_table.h"
#include "service/store/run_table.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::schedules {
namespace {

using records::RunRecord;
using records::Schedulable;
using store::Connection;

std::map<std::string, RunRecord> ById(Connection& connection, std::vector<RunRecord> runs) {
  std::map<std::string, RunRecord> by_id;
  for (RunRecord& run : runs) {
    const std::string id = run.ticket.id;
    if (by_id.contains(id)) continue;
    const auto batch = run.ticket.shard.count > 1 ? store::run_table::Batch(connection, run, records::Items::kWithout)
                                                  : std::vector<RunRecord>();
    by_id.emplace(id, batch.empty() ? std::move(run) : records::SumShards(batch));
  }
  return by_id;
}

/// A run of another contract under a schedule's id does not clear that schedule's failure.
void RestoreFailure(Connection& connection, RunRecord& latest) {
  if (latest.failures == 0 || latest.job.status == Status::kError) return;
  if (std::optional<RunRecord> failed = store::run_table::LastFailure(connection, latest)) {
    latest = *std::move(failed);
  } else {
    latest.job.status = Status::kError;
    latest.job.error = "the schedule's own last run failed, and is no longer in the history";
  }
}

Health HealthOf(const ScheduleReport& report, const RunRecord* live, bool is_stalled, Time now) {
  const Schedulable& schedule = report.schedule;
  const bool is_past_sla = live != nullptr && schedule.sla.count() > 0 && now > live->ticket.due + schedule.sla;
  if (is_stalled || is_past_sla) return Health::kStuck;
  if (report.late_by.count() > 0) return Health::kLate;
  if (live != nullptr) return Health::kRunning;
  if (!schedule.active) return Health::kPaused;
  if (report.last_run && report.last_run->job.status == Status::kError) return Health::kFailing;
  return schedule.Due() ? Health::kScheduled : Health::kFinished;
}

ScheduleReport Report(Schedulable schedule, const HealthOverview& overview, bool is_stalled, Time now) {
  ScheduleReport report = {.schedule = std::move(schedule)};
  const std::string& id = report.schedule.id;
  if (const std::optional<Time> due = report.schedule.Due(); due && now - *due > HealthOverview::kLateAfter) {
    report.late_by = std::chrono::floor<std::chrono::milliseconds>(now - *due);
  }
  if (overview.latest.contains(id)) report.last_run = overview.latest.at(id);
  report.health = HealthOf(report, overview.live.contains(id) ? &overview.live.at(id) : nullptr, is_stalled, now);
  return report;
}

}  // namespace

std::string_view ToString(Health health) {
  constexpr std::array kNames = {"stuck", "late", "running", "paused", "failing", "finished", "scheduled"};
  return kNames.at(static_cast<std::size_t>(health));
}

HealthOverview ReadHealth(store::Store& store, const std::optional<std::string>& only_id) {
  HealthOverview overview;
  std::vector<Schedulable> schedules;
  std::set<std::string> stalled;
  const Time now = store.Now();
  store.database().Use([&](Connection& connection) {
    if (!only_id) {
      schedules = store::schedule_table::List(connection);
    } else if (std::optional<Schedulable> schedule = store::schedule_table::Find(connection, *only_id)) {
      schedules.push_back(*std::move(schedule));
    }
    overview.live = ById(connection, store::run_table::Live(connection));
    overview.latest = ById(connection, only_id ? store::run_table::History(connection, *only_id, store::run_table::kAll,
                                                                           1, records::Items::kWithout)
                                               : store::run_table::Latest(connection));
    for (const Schedulable& schedule : schedules) {
      if (overview.latest.contains(schedule.id)) RestoreFailure(connection, overview.latest.at(schedule.id));
    }
    overview.pending_hooks = store::hook_table::CountPending(connection);
    stalled = store::lease_table::Stalled(connection, HealthOverview::kStuckAfter);
  });
  for (Schedulable& schedule : schedules) {
    const bool is_stalled = stalled.contains(schedule.id);
    overview.schedules.push_back(Report(std::move(schedule), overview, is_stalled, now));
  }
  return overview;
}

}  // namespace dbsync::service::schedules
