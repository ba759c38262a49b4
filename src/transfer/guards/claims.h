#pragma once

#include <vector>

#include "transfer/plan/planner.h"
#include "transfer/sync.h"

namespace dbsync {

/// Throws if another active contract fills the same rows from another source, and one of the two deletes. Else a run
/// that writes notes its own rows for the others. It needs the destination's lock.
void ClaimRows(const std::vector<TablePlan>& plans, const Contract& contract, const SyncOptions& options,
               const Side& source, Side& dest, bool writes);

}  // namespace dbsync
