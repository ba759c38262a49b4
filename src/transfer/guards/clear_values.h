#pragma once
#include "transfer/guards/history.h"
#include "transfer/model/change_set.h"

namespace dbsync::guards {

/// Throws if the run would leave values in a masked column that were copied before it had the mask: in rows that its
/// mode keeps, or that lie outside its filter. It follows the compare, inside both snapshots.
void CheckClearValues(const TableSides& table, const ChangeSet& changes, const TableHistory& history);

}  // namespace dbsync::guards
