#pragma once

#include <cstddef>

#include "transfer/capture/table_run.h"

namespace dbsync {

/// The work that `Compare` will report to the meter.
double CompareWork(const TableRun& table);

/// Finds the table's differences, on up to `threads` threads, inside both sides' snapshots.
void Compare(TableRun& table, std::size_t threads);

}  // namespace dbsync
