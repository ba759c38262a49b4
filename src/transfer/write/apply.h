#pragma once

#include <deque>
#include <vector>

#include "transfer/capture/table_run.h"
#include "transfer/plan/order.h"

namespace dbsync {

/// Throws if the table's differences include an update that the destination forbids.
void CheckUpdatable(const TableRun& table);

/// True if `Apply` is expected to verify all of the table, and `KeepSourceRows` must come first.
bool NeedsSourceRows(const TableRun& table);

/// The work that `Apply` will report to the meter.
double ApplyWork(const std::deque<TableRun>& tables);

/// Tells the destination's tables that `Apply` will write from any that may take their names before then.
std::string IdentifyWritten(const std::deque<TableRun>& tables, const RunContext& context);

/// Begins the destination's transaction, and writes all tables' differences in it. It does not commit.
/// The destination's pool must be down to its main session. It does not use the source: if it lacks rows to verify
/// a table with, it notes that in `context.redo` and throws. `identity` is from within the snapshot.
std::unique_ptr<ChangeWriter> Apply(std::deque<TableRun>& tables, std::vector<TableGroup> groups,
                                    const RunContext& context, std::string identity);

}  // namespace dbsync
