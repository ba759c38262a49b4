#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "service/http/routes.h"
#include "service/records/job_json.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::http {
namespace {

using records::Items;
using records::QuotedJson;
using records::RunRecord;
using schedules::Dispatcher;
using store::Connection;
using RunPtr = jobs::Registry::RunPtr;
using Verdict = Dispatcher::Verdict;

constexpr std::int64_t kLargestPage = 1000;

Items ItemsOf(const Call& call) { return call.WantsItems() ? Items::kWith : Items::kWithout; }

Response UnknownJob(const std::string& id) {
  return ErrorResponse(Code::kNotFound, fmt::format("no job has the id '{}'", id));
}

// `opening` is the answer up to the bracket that starts its list of runs.
Response RunList(std::string opening, const std::vector<RunPtr>& runs, Items items) {
  Response response = {.body = std::move(opening)};
  for (const RunPtr& run : runs) {
    if (&run != runs.data()) response.body += ',';
    records::AppendRunJson(response.body, *run, items == Items::kWith);
  }
  response.body += "]}";
  return response;
}

Response JobList(const std::vector<RunPtr>& jobs, Items items) { return RunList(R"({"Jobs":[)", jobs, items); }

Answer Refusal(Verdict verdict, const std::string& id) {
  switch (verdict) {
    case Verdict::kAlreadyRunning:
      return ErrorResponse(Code::kConflict, fmt::format("'{}' is already running", id));
    case Verdict::kQueueFull:
      return ErrorResponse(Code::kTooManyRequests, "too many runs wait for a worker; try again later");
    case Verdict::kStopping:
      return ErrorResponse(Code::kUnavailable, "the server is stopping");
    default:
      return std::nullopt;
  }
}

Code CodeOf(const JobState& job, ErrorKind failure) {
  if (job.status == Status::kCancelled) return Code::kConflict;
  if (failure == ErrorKind::kContract) return Code::kBadRequest;
  return failure == ErrorKind::kData || failure == ErrorKind::kDuplicate ? Code::kUnprocessable : Code::kBadGateway;
}

bool IsKnown(Connection& connection, const std::string& id) {
  return store::run_table::Current(connection, id) || store::schedule_table::Find(connection, id);
}

}  // namespace

Response StartJob(Node& node, const std::shared_ptr<const Contract>& contract, Dispatcher::Source source) {
  const Dispatcher::Admission admission = node.dispatcher.Submit(contract, source, {});
  if (Answer refusal = Refusal(admission.verdict, contract->id)) return *std::move(refusal);
  const records::RunTicket& ticket = admission.run->ticket();
  // viant/dbsync has no queue, so its clients know no such status.
  const bool is_waiting = admission.verdict == Verdict::kWaiting && !contract->viant;
  return {.body = records::RunJson({.ticket = ticket,
                                    .job = {.id = ticket.id,
                                            .run_id = ticket.run_id,
                                            .status = is_waiting ? Status::kQueued : Status::kRunning,
                                            .start_time = ticket.due,
                                            .notices = contract->notices}})};
}

Answer PostSync(Node& node, const Call& call) {
  const auto contract = std::make_shared<const Contract>(node.reader.FromRequest(call.body()));
  spdlog::info("{}: asks to run {} from {} to {}", call.Caller(), QuotedJson(contract->id),
               QuotedJson(contract->source.Display()), QuotedJson(contract->dest.Display()));
  if (contract->async) return StartJob(node, contract, Dispatcher::Source::kCaller);
  const auto answer = [respond = call.respond(), viant = contract->viant](const RunRecord& ended,
                                                                          std::optional<ErrorKind> failure) {
    respond({failure && !viant ? CodeOf(ended.job, *failure) : Code::kOk, records::RunJson(ended)});
  };
  return Refusal(node.dispatcher.Submit(contract, Dispatcher::Source::kCaller, answer).verdict, contract->id);
}

Answer GetJobs(Node& node, const Call& call) {
  constexpr std::int64_t kRecent = 100;
  return JobList(node.registry.List(call.Number("limit", kRecent, kLargestPage), ItemsOf(call)), ItemsOf(call));
}

Answer GetJob(Node& node, const Call& call) {
  const std::vector<std::string> ids = call.Ids();
  const std::vector<RunPtr> jobs = node.registry.List(ids, ItemsOf(call));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!jobs[i]) return UnknownJob(ids[i]);
  }
  return JobList(jobs, ItemsOf(call));
}

Answer TryGetJob(Node& node, const Call& call) {
  std::vector<RunPtr> jobs;
  for (const std::string& id : call.Ids()) {
    if (!jobs.emplace_back(node.registry.TryGet(id, ItemsOf(call)))) return std::nullopt;
  }
  return JobList(jobs, ItemsOf(call));
}

Answer CancelJob(Node& node, const Call& call) {
  const std::string id = call.Id();
  if (node.registry.Cancel(id)) {
    node.dispatcher.Wake();
    return Response{.body = R"({"Status":"ok"})"};
  }
  bool is_known = false;
  node.store.database().Use([&](Connection& connection) { is_known = IsKnown(connection, id); });
  return is_known ? ErrorResponse(Code::kConflict, fmt::format("'{}' is not running", id)) : UnknownJob(id);
}

Answer GetHistory(Node& node, const Call& call) {
  const std::vector<std::string> ids = call.Ids();
  const std::int64_t kept = node.store.recorder().rules().history.runs * std::ssize(ids);
  const std::int64_t limit = call.Number("limit", std::min(kept, kLargestPage), kLargestPage);
  const std::int64_t before = call.Number("before", store::run_table::kAll, store::run_table::kAll);
  const Items items = ItemsOf(call);
  std::vector<RunPtr> runs;
  Answer refusal;
  node.store.database().Use([&](Connection& connection) {
    for (const std::string& id : ids) {
      if (!IsKnown(connection, id)) refusal = UnknownJob(id);
      // One more than the page holds tells whether another page follows.
      for (RunRecord& run : store::run_table::History(connection, id, before, limit + 1, items)) {
        runs.push_back(std::make_shared<const RunRecord>(std::move(run)));
      }
    }
  });
  if (refusal) return refusal;
  std::ranges::sort(runs, [](const auto& a, const auto& b) { return a->position > b->position; });
  const bool has_more = std::ssize(runs) > limit;
  if (has_more) runs.resize(limit);
  const std::string next = has_more ? fmt::to_string(runs.back()->position) : "null";
  return RunList(fmt::format(R"({{"Next":{},"Items":[)", next), runs, items);
}

}  // namespace dbsync::service::http
