#include <algorithm>

#include "core/duration.h"
#include "service/http/json.h"
#include "service/http/routes.h"
#include "service/schedules/health.h"

namespace dbsync::service::http {
namespace {

using schedules::Health;

Json IdsWith(const schedules::HealthOverview& overview, Health health) {
  Json ids = Json::array();
  for (const schedules::ScheduleReport& report : overview.schedules) {
    if (report.health == health) ids.push_back(report.schedule.id);
  }
  return ids;
}

}  // namespace

Answer GetStatus(Node& node, const Call& /*call*/) {
  const schedules::HealthOverview overview = schedules::ReadHealth(node.store);
  Json errors = Json::object();
  Json transferred = Json::object();
  const JobState* last_failed = nullptr;
  std::optional<Time> last_sync;
  for (const auto& [id, run] : overview.latest) {
    const JobState& job = run.job;
    transferred[id] = job.progress.counts.Transferred();
    last_sync = std::max(last_sync, job.end_time);
    if (job.status != Status::kError) continue;
    errors[id] = job.error;
    if (last_failed == nullptr || last_failed->end_time < job.end_time) last_failed = &job;
  }
  const auto up_time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - node.started);
  return JsonResponse({{"Status", last_failed != nullptr ? "error" : "ok"},
                       {"Error", last_failed != nullptr ? last_failed->error : ""},
                       {"Errors", errors},
                       {"Transferred", transferred},
                       {"LastSyncTime", TimeOrNull(last_sync)},
                       {"UpTime", FormatDuration(up_time)},
                       {"LiveJobs", overview.live.size()},
                       {"Schedules", overview.schedules.size()},
                       {"Late", IdsWith(overview, Health::kLate)},
                       {"Stuck", IdsWith(overview, Health::kStuck)},
                       {"BrokenFiles", node.folder.Problems()},
                       {"PendingHooks", overview.pending_hooks}});
}

Answer GetMetrics(Node& node, const Call& /*call*/) {
  const schedules::Dispatcher::Load load = node.dispatcher.load();
  const Metrics::NodeState state = {node.dispatcher.limits().workers, load.running, load.queued,
                                    node.folder.Problems().size()};
  return Response{.body = node.metrics.Scrape(schedules::ReadHealth(node.store), state),
                  .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace dbsync::service::http
