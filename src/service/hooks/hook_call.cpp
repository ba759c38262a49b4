#include "service/hooks/hook_call.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "service/support/http_client.h"

namespace dbsync::service::hooks {

std::optional<std::string> CallHook(const std::string& url, std::string_view event, const std::string& job,
                                    const std::stop_token& stop) {
  try {
    const support::HttpCall call = {
        .url = url,
        .headers = {"Content-Type: application/json", "Expect:", fmt::format("Dbsync-Event: {}", event)},
        .body = job};
    const int status = support::Fetch(call, stop).status;
    return status / 100 == 2 ? std::nullopt : std::optional(fmt::format("it answered with status {}", status));
  } catch (const Error& error) {
    return error.cause();
  }
}

std::chrono::seconds HookBackoff(std::int64_t attempts) {
  return std::chrono::seconds(std::min(1 << std::clamp<std::int64_t>(attempts - 1, 0, 10), 600));
}

}  // namespace dbsync::service::hooks
