#include "service/http/router.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>
#include <utility>
#include <vector>

#include "core/text.h"
#include "service/http/public_files.h"
#include "service/http/routes.h"

namespace dbsync::service::http {
namespace {

using Action = Answer (*)(Node&, const Call&);

struct Route {
  std::string_view method;
  std::string_view pattern;  // `*` stands for one segment.
  Action action;
  // Tried first, on the server's thread: while a job keeps all cores busy, each switch of threads costs milliseconds.
  Action shortcut = nullptr;
};

constexpr std::array<Route, 15> kRoutes = {{{"POST", "/v1/api/sync", PostSync},
                                            {"GET", "/v1/api/jobs", GetJobs},
                                            {"GET", "/v1/api/job/*", GetJob, TryGetJob},
                                            {"POST", "/v1/api/job/*/cancel", CancelJob},
                                            {"GET", "/v1/api/history/*", GetHistory},
                                            {"GET", "/v1/api/job/history/*", GetHistory},
                                            {"GET", "/v1/api/schedules", GetSchedules},
                                            {"GET", "/v1/api/schedules/*", GetSchedule},
                                            {"PUT", "/v1/api/schedules/*", PutSchedule},
                                            {"DELETE", "/v1/api/schedules/*", DeleteSchedule},
                                            {"POST", "/v1/api/schedules/*/run", RunSchedule},
                                            {"POST", "/v1/api/schedules/*/pause", PauseSchedule},
                                            {"POST", "/v1/api/schedules/*/resume", ResumeSchedule},
                                            {"GET", "/v1/api/status", GetStatus},
                                            {"GET", "/metrics", GetMetrics}}};
constexpr std::size_t kThreads = 4;

// What stands for the pattern's `*`, or "" if it has none; nullopt if the path does not fit.
std::optional<std::string> Match(std::string_view pattern, std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == path ? std::optional<std::string>("") : std::nullopt;
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(pattern.substr(star + 1))) {
    return std::nullopt;
  }
  const std::string_view subject = path.substr(star, path.size() - pattern.size() + 1);
  return subject.find('/') == std::string_view::npos ? std::optional<std::string>(subject) : std::nullopt;
}

Response NoRoute(const Request& request) {
  std::vector<std::string_view> methods;
  for (const Route& route : kRoutes) {
    if (Match(route.pattern, request.path)) methods.push_back(route.method);
  }
  if (methods.empty()) return ErrorResponse(Code::kNotFound, "there is no such route");
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  Response refusal = ErrorResponse(Code::kMethodNotAllowed, "this route takes " + allowed);
  refusal.headers["Allow"] = allowed;
  return refusal;
}

// The request for the log. It repeats nothing of the caller's but a plain id, so it forges no line and shows no secret.
std::string LogLabel(const Request& request) {
  constexpr std::size_t kLongestId = 600;
  for (const Route& route : kRoutes) {
    const std::optional<std::string> subject = Match(route.pattern, request.path);
    if (route.method != request.method || !subject) continue;
    const bool is_plain = subject->size() <= kLongestId && text::IsWord(*subject, "_-.~%:");
    return fmt::format("{} {}", route.method, is_plain ? request.path : route.pattern);
  }
  return "an unknown route";
}

Answer Handle(Action action, Node& node, const Call& call) {
  try {
    return action(node, call);
  } catch (const Error& error) {
    return ErrorResponse(error.kind() == ErrorKind::kContract ? Code::kBadRequest : Code::kUnavailable, error.what());
  } catch (const std::exception& error) {
    spdlog::error("a request failed: {}", error.what());
    return ErrorResponse(Code::kInternalError, "an internal error; the server's log has its cause");
  }
}

}  // namespace

Router::Router(Node& node, std::string token)
    : node_(node), guard_(std::move(token)), readers_(kThreads), writers_(kThreads) {}

std::optional<Response> Router::Screen(const Request& request) {
  std::optional<Response> refusal = guard_.Check(request, PublicFile(request).has_value());
  if (refusal && request.MayChange()) LogRefusal(request, refusal->code);
  return refusal;
}

// Anyone can be refused, and must not fill the disk that way.
void Router::LogRefusal(const Request& request, Code code) {
  constexpr int kMostInAMinute = 60;
  if (const auto now = std::chrono::steady_clock::now(); now - refusals_since_ > std::chrono::minutes(1)) {
    refusals_since_ = now;
    refusals_ = 0;
  }
  if (refusals_ == kMostInAMinute) return;
  spdlog::warn("{}: {}: refused with {}{}", request.Caller(), LogLabel(request), static_cast<int>(code),
               ++refusals_ == kMostInAMinute ? "; further refusals in this minute are not logged" : "");
}

void Router::Serve(Request request, Respond respond) {
  if (std::optional<Response> file = PublicFile(request)) return respond(*std::move(file));
  for (const Route& route : kRoutes) {
    std::optional<std::string> subject =
        route.method == request.method ? Match(route.pattern, request.path) : std::nullopt;
    if (!subject) continue;
    std::string label = request.MayChange() ? LogLabel(request) : "";
    Call call(std::move(request), *std::move(subject), std::move(respond));
    if (route.shortcut != nullptr) {
      if (Answer answer = Handle(route.shortcut, node_, call)) return call.respond()(*std::move(answer));
    }
    (route.method == "GET" ? readers_ : writers_)
        .Post([this, &route, posted = std::move(call), label = std::move(label)] {
          Answer answer = Handle(route.action, node_, posted);
          if (!label.empty())
            spdlog::info("{}: {}: {}", posted.Caller(), label,
                         answer ? fmt::to_string(static_cast<int>(answer->code)) : "accepted");
          if (answer) posted.respond()(*std::move(answer));
        });
    return;
  }
  respond(NoRoute(request));
}

}  // namespace dbsync::service::http
