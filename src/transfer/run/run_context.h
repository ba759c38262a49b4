#pragma once

#include <atomic>
#include <mutex>

#include "core/contract.h"
#include "core/job.h"
#include "core/task_group.h"
#include "transfer/model/spool.h"
#include "transfer/ports/session_pool.h"
#include "transfer/run/progress_estimator.h"
#include "transfer/sync.h"

namespace dbsync {

/// Shortcuts that a failing attempt has found not to hold. The next attempt does without them.
struct Redo {
  std::atomic<bool> survey = false;  ///< The source's declared types are untrue.
  std::atomic<bool> full = false;    ///< A server put a row into another bucket than dbsync does.
  /// The destination's tables that must be verified in full after the writes. Only the run's own thread uses it.
  std::set<TableName> verified;
};

/// What all tables of one attempt at a job share.
struct RunContext {
  const Contract& contract;
  const SyncOptions& options;
  Job& job;
  TaskGroup& tasks;
  SessionPool& source;
  SessionPool& dest;
  ProgressEstimator& meter;
  SpillSpace& space;     ///< For the differences, until they are applied.
  std::mutex& listener;  ///< Held while `options.on_difference` runs.
  Redo& redo;
  PoolSnapshot& source_snapshot;
};

}  // namespace dbsync
