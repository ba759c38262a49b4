#pragma once

#include <string>
#include <string_view>

#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// The key under which something of `kind` is remembered for a table. It changes with everything that shapes the
/// result: both endpoints, both scopes with their types, the masks and the mode.
std::string StateKey(std::string_view kind, const TablePlan& plan, const RunContext& context);

}  // namespace dbsync
