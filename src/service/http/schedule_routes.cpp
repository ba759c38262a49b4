#include <fmt/format.h>

#include "service/http/json.h"
#include "service/http/routes.h"
#include "service/schedules/health.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::http {
namespace {

using records::Schedulable;
using store::Connection;
using Problems = std::map<std::string, std::string>;

Response UnknownSchedule(const std::string& id) {
  return ErrorResponse(Code::kNotFound, fmt::format("no schedule has the id '{}'", id));
}

Response DefinedByFile(const Schedulable& schedule) {
  return ErrorResponse(Code::kConflict,
                       fmt::format("'{}' comes from {}; change or remove that file", schedule.id, schedule.file));
}

Json LastRunJson(const std::optional<records::RunRecord>& run) {
  if (!run) return nullptr;
  const JobState& job = run->job;
  return {{"RunID", job.run_id},
          {"Status", ToString(job.status)},
          {"Error", job.error},
          {"EndTime", TimeOrNull(job.end_time)}};
}

// It says nothing of the contract, whose connections are not for callers.
Json ScheduleJson(const schedules::ScheduleReport& report, const Problems& problems) {
  const Schedulable& schedule = report.schedule;
  const ScheduleSpec& spec = schedule.spec;
  const Json next_run = TimeOrNull(schedule.redo ? schedule.redo : schedule.next_run);
  return {{"ID", schedule.id},
          {"URL", schedule.file},
          {"Status", ToString(report.health)},
          {"Active", schedule.active},
          {"NextRun", next_run},
          {"LateByMs", report.late_by.count()},
          {"Remaining", schedule.remaining ? Json(*schedule.remaining) : Json()},
          {"LastRun", LastRunJson(report.last_run)},
          {"Error", problems.contains(schedule.file) ? problems.at(schedule.file) : ""},
          {"Schedule",
           {{"Cron", spec.cron},
            {"Every", spec.every},
            {"Once", spec.once},
            {"Timezone", spec.timezone},
            {"Priority", spec.priority},
            {"NextRun", next_run},
            {"Disabled", !schedule.active},
            {"ErrorCount", report.last_run ? report.last_run->failures : 0}}}};
}

// Runs `change` on the schedule, or on nullopt, in a transaction that is on disk before the caller is answered.
Answer Change(Node& node, const std::string& id,
              const std::function<Answer(Connection&, const std::optional<Schedulable>&)>& change) {
  Answer refusal;
  node.store.database().Transact(
      [&](Connection& connection) { refusal = change(connection, store::schedule_table::Lock(connection, id)); },
      store::StoreDatabase::Survives::kPowerLoss);
  node.dispatcher.Wake();
  return refusal;
}

Answer SetActive(Node& node, const Call& call, bool active) {
  const std::string id = call.Id();
  const Answer refusal = Change(node, id, [&](Connection& connection, const auto& schedule) -> Answer {
    if (!schedule) return UnknownSchedule(id);
    node.repository.SetActive(connection, *schedule, active);
    return std::nullopt;
  });
  return refusal ? refusal : GetSchedule(node, call);
}

}  // namespace

Answer GetSchedules(Node& node, const Call& /*call*/) {
  const Problems problems = node.folder.Problems();
  Json items = Json::array();
  for (const schedules::ScheduleReport& report : schedules::ReadHealth(node.store).schedules)
    items.push_back(ScheduleJson(report, problems));
  Json answer = {{"BrokenFiles", problems}};
  answer["Items"] = std::move(items);
  return JsonResponse(answer);
}

Answer GetSchedule(Node& node, const Call& call) {
  const schedules::HealthOverview overview = schedules::ReadHealth(node.store, call.Id());
  if (overview.schedules.empty()) return UnknownSchedule(call.Id());
  return JsonResponse(ScheduleJson(overview.schedules.front(), node.folder.Problems()));
}

Answer PutSchedule(Node& node, const Call& call) {
  const Contract contract = node.reader.FromSchedule(call.body(), call.Id());
  const Answer refusal = Change(node, contract.id, [&](Connection& connection, const auto& before) -> Answer {
    if (before && node.repository.IsOwnFile(*before)) return DefinedByFile(*before);
    node.repository.PutText(connection, contract, call.body());
    return std::nullopt;
  });
  return refusal ? refusal : GetSchedule(node, call);
}

Answer DeleteSchedule(Node& node, const Call& call) {
  const std::string id = call.Id();
  return Change(node, id, [&](Connection& connection, const auto& schedule) -> Answer {
    if (!schedule) return UnknownSchedule(id);
    if (node.repository.IsOwnFile(*schedule)) return DefinedByFile(*schedule);
    node.repository.Remove(connection, *schedule);
    return JsonResponse({{"Status", "ok"}});
  });
}

Answer RunSchedule(Node& node, const Call& call) {
  const std::string id = call.Id();
  std::optional<Schedulable> schedule;
  node.store.database().Use([&](Connection& connection) { schedule = store::schedule_table::Find(connection, id); });
  if (!schedule) return UnknownSchedule(id);
  if (!schedule->file.empty() && !node.repository.IsOwnFile(*schedule)) {
    return ErrorResponse(Code::kConflict, fmt::format("only a node with --contracts {} can run it", schedule->folder));
  }
  return StartJob(node, node.ContractOf(*schedule), schedules::Dispatcher::Source::kSchedule);
}

Answer PauseSchedule(Node& node, const Call& call) { return SetActive(node, call, false); }

Answer ResumeSchedule(Node& node, const Call& call) { return SetActive(node, call, true); }

}  // namespace dbsync::service::http
