#pragma once

#include <stop_token>
#include <vector>

#include "core/job.h"
#include "transfer/model/options.h"

namespace dbsync {

/// Runs the contract and reports to `job`, which the caller starts and ends. Throws `Error` on any failure,
/// with kind kCancelled soon after a request on `stop`.
void Sync(const Contract& contract, const SyncOptions& options, Job& job, const std::stop_token& stop);

/// Connects and plans, in the order of writing, and changes nothing. Throws as `Sync` does and, unless
/// `options.dry_run`, if a privilege is missing that a run may need.
std::vector<TableOutline> Outline(const Contract& contract, const SyncOptions& options, const std::stop_token& stop);

/// True if a later run can end the sessions that a frozen one has left in this destination, and so free its locks.
bool CanEvict(const Endpoint& dest);

}  // namespace dbsync
