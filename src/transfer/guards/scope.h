// Rows that a run writes must be its own, and must stay where a later run can find them.
#pragma once

#include "transfer/capture/table_run.h"

namespace dbsync {

/// Throws if the run would insert a row that an inheriting table out of scope has, or take over a row of another
/// contract's. It follows the compare, inside the destination's snapshot.
void CheckForeignRows(const TableRun& table);

/// True if `CheckFilterHolds` has anything to check. For a new table it asks the destination, outside a transaction.
bool MayMissFilter(const TableRun& table);

/// Follows the writes. Throws if some of the source's rows in scope do not meet the same filter in the destination,
/// where no run would ever delete them.
void CheckFilterHolds(const TableRun& table);

}  // namespace dbsync
