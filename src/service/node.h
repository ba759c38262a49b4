#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "service/hooks/hook_sender.h"
#include "service/jobs/job_executor.h"
#include "service/jobs/registry.h"
#include "service/metrics.h"
#include "service/schedules/contract_folder.h"
#include "service/schedules/contract_reader.h"
#include "service/schedules/dispatcher.h"
#include "service/store/schedule_repository.h"
#include "service/store/store.h"
#include "service/support/ticker.h"

namespace dbsync::service {

struct NodeOptions {
  Endpoint store;
  store::StoreOptions store_options;
  std::filesystem::path contracts;  ///< An absolute path, or empty for none.
  schedules::Permissions permissions;
  schedules::Dispatcher::Limits limits;
};

/// All of `serve` but HTTP, wired together. It runs schedules from construction to destruction.
/// Each part uses only those above it, and any thread may use any of them.
struct Node {
  /// Throws if the store or the operator's settings cannot be used.
  explicit Node(const NodeOptions& options);

  /// The contract that a schedule runs. Throws a contract error if it can no longer be read.
  std::shared_ptr<const Contract> ContractOf(const records::Schedulable& schedule);

  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  store::Store store;
  schedules::ContractReader reader;
  jobs::Registry registry;
  Metrics metrics;
  store::ScheduleRepository repository;
  schedules::ContractFolder folder;
  hooks::HookSender hooks;
  jobs::JobExecutor executor;
  schedules::Dispatcher dispatcher;
  support::Ticker folder_watch;
};

}  // namespace dbsync::service
