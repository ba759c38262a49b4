#pragma once

#include "transfer/model/failures.h"
#include "transfer/model/spool.h"
#include "transfer/ports/state_cache.h"
#include "transfer/ports/writers.h"
#include "transfer/run/progress.h"

namespace dbsync::run {

/// What the tables of one attempt share.
struct Environment {
  const SyncOptions& options;
  const Precautions& precautions;
  Job& job;
  ProgressEstimator& progress;
  StateCache cache{options.memory};
  SpillSpace space{std::size_t{8} << 20U};  ///< For the changes, until they are applied.
  Notify notify = std::bind_front(&Job::Notice, &job);
};

}  // namespace dbsync::run
