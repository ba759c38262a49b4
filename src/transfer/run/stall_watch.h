#pragma once

#include <functional>

#include "core/job.h"
#include "transfer/plan/planner.h"

namespace dbsync::run {

/// Runs `load`, which holds the source's snapshot while it waits for the destination. If `job` gains no rows for a few
/// seconds while the source's readers are queued behind that snapshot, as they are behind a waiting ALTER, this stops
/// `tasks` and throws a transient error.
void WatchForStall(const plan::Side& source, Job& job, TaskGroup& tasks, const std::function<void()>& load);

}  // namespace dbsync::run
