#include "transfer/sync.h"

#include "transfer/drivers/drivers.h"
#include "transfer/run/retry.h"

namespace dbsync {

void Sync(const Contract& contract, const SyncOptions& options, Job& job, const std::stop_token& stop) {
  run::SyncWithRetries(contract, options, drivers::AllDrivers(), job, stop);
}

std::vector<TableOutline> Outline(const Contract& contract, const SyncOptions& options, const std::stop_token& stop) {
  return run::OutlineOnce(contract, options, drivers::AllDrivers(), stop);
}

bool CanEvict(const Endpoint& dest) { return DriverFor(dest, drivers::AllDrivers()).evict != nullptr; }

}  // namespace dbsync
