#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

namespace dbsync {

/// Runs a library call that cannot be interrupted on a thread of its own, and stops waiting for it on a stop or after
/// `patience`. `call` may therefore outlive the caller, and must own all that it uses. The thread of such an abandoned
/// call is joined later: at the latest when the process exits, before the libraries free their state.
void RunAbandonable(std::function<void()> call, const std::stop_token& stop,
                    std::optional<std::chrono::milliseconds> patience = std::nullopt);

template <typename Call>
auto Abandonable(const std::stop_token& stop, Call call) {
  const auto result = std::make_shared<std::optional<decltype(call())>>();
  RunAbandonable([result, call = std::move(call)] { result->emplace(call()); }, stop);
  return std::move(**result);
}

/// Joins the threads of abandoned calls. False if one is still blocked after `patience`, as on a frozen server.
bool JoinAbandonedCalls(std::chrono::milliseconds patience);

}  // namespace dbsync
