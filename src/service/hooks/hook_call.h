#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace dbsync::service::hooks {

/// POSTs a Job to a hook, once. Returns why that failed, without the URL, which is often a secret.
std::optional<std::string> CallHook(const std::string& url, std::string_view event, const std::string& job,
                                    const std::stop_token& stop);

/// How long to wait after the `attempts`th failure: 1 s, doubling up to 10 minutes.
std::chrono::seconds HookBackoff(std::int64_t attempts);

}  // namespace dbsync::service::hooks
