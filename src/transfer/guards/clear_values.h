#pragma once

#include "transfer/capture/table_run.h"

namespace dbsync {

/// Throws if the run would leave values in a masked column that were copied before it had the mask: in rows that its
/// mode keeps, or that lie outside its filter. It follows the compare, inside both snapshots.
void CheckClearValues(const TableRun& table);

}  // namespace dbsync
