#pragma once

#include "core/job.h"
#include "transfer/model/options.h"
#include "transfer/ports/database.h"

namespace dbsync::run {

/// `Sync` and `Outline` of sync.h, with these drivers.
void SyncWithRetries(const Contract& contract, const SyncOptions& options, std::span<const Driver> drivers, Job& job,
                     const std::stop_token& stop);
std::vector<TableOutline> OutlineOnce(const Contract& contract, const SyncOptions& options,
                                      std::span<const Driver> drivers, const std::stop_token& stop);

}  // namespace dbsync::run
