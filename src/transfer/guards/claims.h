#pragma once

#include <map>
#include <string>
#include <vector>

#include "transfer/model/options.h"
#include "transfer/plan/planner.h"

namespace dbsync::guards {

/// The rows of a table that other contracts fill from other sources, by their owners.
using Rivals = std::map<std::string, Scope>;

/// Throws if another active contract fills the same rows from another source, and one of the two deletes. Else a run
/// that writes notes its own rows for the others. It needs the destination's lock. Returns each plan's rivals.
std::vector<Rivals> ClaimRows(const std::vector<TablePlan>& plans, const Contract& contract, const SyncOptions& options,
                              const plan::Side& source, plan::Side& dest, bool writes);

}  // namespace dbsync::guards
