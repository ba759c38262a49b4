#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/contract.h"
#include "core/error.h"
#include "core/job.h"
#include "service/jobs/registry.h"
#include "service/store/store.h"
#include "transfer/sync.h"

namespace dbsync::service::jobs {

struct Outcome {
  JobState job;                      ///< At its end. Its notices include the parser's.
  std::optional<ErrorKind> failure;  ///< Set unless the job is done.
};

/// Runs the jobs of `run`, `diff` and `demo`. For them the store is optional: if it fails, they log one warning and run
/// without its cache.
class CommandExecutor {
 public:
  /// `store_url` is --store, and may be empty. Throws a contract error only for a URL that cannot be a store.
  CommandExecutor(Registry& registry, const std::string& store_url);

  /// Runs the contract on this thread, while others may follow it in the Registry under its id. Fills in
  /// `options.memory` and enforces the contract's timeout. Unless it is a dry run, it adds the run to the history
  /// and calls the hooks. A failure is in the Outcome; it throws only if the id is running in this Registry.
  Outcome Execute(const Contract& contract, SyncOptions options, const std::stop_token& stop);

  /// The engine's cache, for `Outline`; null if there is no store.
  Memory* memory();

 private:
  Registry& registry_;
  std::unique_ptr<store::Store> store_;
};

}  // namespace dbsync::service::jobs
