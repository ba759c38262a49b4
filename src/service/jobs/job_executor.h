#pragma once

#include <memory>
#include <optional>

#include "core/contract.h"
#include "core/error.h"
#include "service/jobs/lease_manager.h"
#include "service/jobs/registry.h"
#include "service/store/store.h"
#include "transfer/sync.h"

namespace dbsync::service::jobs {

/// Takes every job, whoever asks for it, from the Registry through the engine to the history.
/// Any thread may call any method.
class JobExecutor {
 public:
  /// `store` is null for jobs that leave no record.
  JobExecutor(Registry& registry, store::Store* store);

  /// Queues a run, in the Registry and the store. Returns null if the id has a live run.
  std::shared_ptr<Run> Enqueue(const Contract& contract, records::RunTicket ticket);

  /// Queues a run that has already begun in the store.
  std::shared_ptr<Run> EnqueueClaimed(const records::RunTicket& ticket);

  /// Runs a queued run to its end, on this thread. Returns the kind of error, if it failed.
  std::optional<ErrorKind> Execute(Run& run, const Contract& contract, SyncOptions options);

  /// Ends a run that has not reached the engine.
  void Abandon(Run& run, Run::Failure failure);

 private:
  Time Now() const { return store_ != nullptr ? store_->Now() : SystemNow(); }
  /// Makes the run take over from lost ones, and lets a later one take over from it.
  void EnableTakeover(Run& run, const Contract& contract, SyncOptions& options);
  void End(Run& run);

  Registry& registry_;
  store::Store* const store_;
  std::optional<LeaseManager> leases_;
};

}  // namespace dbsync::service::jobs
