// Rows that a run writes must be its own and plausible, and must stay where a later run can find them.
#include "core/job.h"
#include "transfer/guards/claims.h"
#include "transfer/guards/history.h"
#include "transfer/model/change_set.h"

#pragma once

namespace dbsync::guards {

/// Throws if the run would insert a row that an inheriting table out of scope has, or take over a row of another
/// contract's. It follows the compare, inside the destination's snapshot.
void CheckForeignRows(const TableSides& table, const ChangeSet& changes, const Rivals& rivals);

/// True if `CheckFilterHolds` has anything to check. For a new table it asks the destination, outside a transaction.
bool MayMissFilter(const TableSides& table, const Counts& counts);

/// Follows the writes. Throws if some of the source's rows in scope do not meet the same filter in the destination,
/// where no run would ever delete them.
void CheckFilterHolds(const TableSides& table, const Counts& counts);

/// Throws if the table would lose more rows than its contract allows, or than a first sync plausibly deletes.
void CheckDeletes(const TableSides& table, const Counts& counts, const TableHistory& history,
                  const SyncOptions& options);

}  // namespace dbsync::guards
