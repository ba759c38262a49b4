#pragma once

#include <deque>
#include <vector>

#include "transfer/compare/table_run.h"
#include "transfer/plan/order.h"

namespace dbsync {

/// Throws if the table's differences go past what its contract allows.
void CheckLimits(const TableRun& table);

/// The work that `Apply` will report to the meter.
double ApplyWork(const std::deque<TableRun>& tables);

/// Begins the destination's transaction, and writes all tables' differences in it. It does not commit.
/// The destination's pool must be down to its main session, and the source still in its snapshot.
void Apply(std::deque<TableRun>& tables, std::vector<TableGroup> groups, const RunContext& context);

}  // namespace dbsync
