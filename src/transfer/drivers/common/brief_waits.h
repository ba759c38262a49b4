#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "core/error.h"
#include "transfer/ports/database.h"

namespace dbsync {

inline constexpr std::chrono::seconds kBriefWait(1);

/// Readers queue behind a statement that waits to have a table to itself, so it waits briefly and often.
/// `attempt` gives up on a lock after kBriefWait, and returns the server's refusal if there is one.
inline void InBriefWaits(const std::function<std::optional<std::string>()>& attempt) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kReadersTurn(250);
  for (const auto deadline = Clock::now() + kLockTimeout;; std::this_thread::sleep_for(kReadersTurn)) {
    const auto start = Clock::now();
    const std::optional<std::string> refusal = attempt();
    if (!refusal) return;
    // A refusal that comes sooner is not about a lock.
    if (Clock::now() - start < kBriefWait || Clock::now() > deadline) throw Error(ErrorKind::kData, *refusal);
  }
}

}  // namespace dbsync
