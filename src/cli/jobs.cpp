#include "cli/jobs.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "cli/console.h"
#include "core/duration.h"
#include "service/support/http_client.h"
#include "service/support/variable.h"

namespace dbsync::cli {
namespace {

using Json = nlohmann::ordered_json;

/// The member `field` of the server's answer at `route`.
Json Ask(const JobsArguments& arguments, const std::string& route, const char* field) {
  const std::string server = arguments.server.substr(0, arguments.server.find_last_not_of('/') + 1);
  service::support::HttpCall call = {.url = server + "/v1/api/" + route};
  if (const std::string token = service::support::Variable("DBSYNC_TOKEN"); !token.empty())
    call.headers = {"Authorization: Bearer " + token};
  service::support::HttpAnswer answer;
  try {
    answer = service::support::Fetch(call);
  } catch (const Error& error) {
    throw Error(error.kind(), "the server does not answer: " + error.cause(),
                "Start dbsync serve, or give its address with --server URL.");
  }
  Json json = Json::parse(answer.body, nullptr, false);
  if (json.contains(field)) return std::move(json[field]);
  if (answer.status == 401)
    throw Error(ErrorKind::kConnection, "the server requires a token", "Set DBSYNC_TOKEN to the server's token.");
  throw Error(ErrorKind::kConnection,
              json.contains("Error")
                  ? json["Error"].get<std::string>()
                  : fmt::format("the answer (status {}) is not from a dbsync server", answer.status));
}

Json FetchJobs(const JobsArguments& arguments) {
  std::vector<std::string> ids;
  for (const std::string& id : arguments.ids) ids.push_back(service::support::EscapeForUrl(id));
  return Ask(arguments,
             fmt::format("{}{}?items={}", ids.empty() ? "jobs" : "job/", fmt::join(ids, ","), arguments.json), "Jobs");
}

/// The list does not show a broken file, since its last good version keeps running.
void WarnOfBrokenFiles(const JobsArguments& arguments) {
  for (const Json& problem : Ask(arguments, "status", "BrokenFiles")) Tell("warning", problem.get<std::string>());
}

bool IsLive(const Json& job) { return job.at("EndTime").is_null(); }

std::vector<std::string> Row(const Json& job) {
  const Json& progress = job.at("Progress");
  const Json& taken = job.at("TimeTakenInMs");
  return {Printable(job.at("ID").get<std::string>()),
          Printable(job.at("Status").get<std::string>()),
          Printable(job.at("StartTime").get<std::string>()),
          taken.is_null() ? "" : FormatDuration(std::chrono::milliseconds(taken.get<std::int64_t>())),
          fmt::format("{}%", progress.at("Pct").get<int>()),
          Grouped(progress.at("SourceCount")),
          Grouped(progress.at("Inserted")),
          Grouped(progress.at("Updated")),
          Grouped(progress.at("Deleted"))};
}

std::string Table(const Json& jobs) {
  if (jobs.empty()) return "no jobs\n";
  std::vector<std::vector<std::string>> rows = {
      {"id", "status", "started", "took", "done", "source rows", "inserted", "updated", "deleted"}};
  std::string messages;
  for (const Json& job : jobs) {
    rows.push_back(Row(job));
    const std::string error = job.at("Error");
    for (const Json& notice : job.at("Notices")) messages += Message(rows.back().front(), notice.get<std::string>());
    if (!error.empty()) messages += Message(rows.back().front(), error);
  }
  return Tabulate(rows, 3) + messages;
}

// Shows the jobs until none is live, and returns them then. Adds the ids that it saw live to `followed`.
Json Watch(const JobsArguments& arguments, std::set<std::string>& followed) {
  constexpr std::string_view kClearScreen = "\x1b[H\x1b[J";
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  for (std::string shown;; std::this_thread::sleep_for(std::chrono::milliseconds(is_terminal ? 200 : 500))) {
    Json jobs = FetchJobs(arguments);
    for (const Json& job : jobs) {
      if (IsLive(job)) followed.insert(job.at("ID").get<std::string>());
    }
    if (const std::string table = Table(jobs); !arguments.json && table != shown) {
      Print(is_terminal ? kClearScreen : shown.empty() ? "" : "\n");
      Print(shown = table);
      Flush();
    }
    if (std::ranges::none_of(jobs, IsLive)) return jobs;
  }
}

}  // namespace

int JobsCommand(const JobsArguments& arguments) {
  std::set<std::string> followed(arguments.ids.begin(), arguments.ids.end());
  const Json jobs = arguments.watch ? Watch(arguments, followed) : FetchJobs(arguments);
  if (arguments.json) {
    Print(Json{{"Jobs", jobs}}.dump() + "\n");
  } else if (!arguments.watch) {
    Print(Table(jobs));
    Flush();
    if (arguments.ids.empty()) WarnOfBrokenFiles(arguments);
  }
  const auto has_failed = [&](const Json& job) {
    return job.at("Status") != "done" && followed.contains(job.at("ID").get<std::string>());
  };
  return arguments.watch && std::ranges::any_of(jobs, has_failed) ? kFailure : kSuccess;
}

}  // namespace dbsync::cli
