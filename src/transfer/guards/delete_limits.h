#pragma once

#include "transfer/capture/table_run.h"

namespace dbsync {

/// Throws if the table would lose more rows than its contract allows, or than a first sync plausibly deletes.
void CheckDeletes(const TableRun& table);

}  // namespace dbsync
