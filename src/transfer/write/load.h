#pragma once

#include <cstddef>

#include "transfer/capture/table_run.h"

namespace dbsync {

/// The work that `Load` will report to the meter.
double LoadWork(const TableRun& table);

/// The sessions that `Load` can use on each side.
std::size_t LoadSessions(const TableRun& table);

/// Makes a missing table under its work name, or resumes a killed run's, and fills it on up to `threads` threads.
void Load(TableRun& table, std::size_t threads);

/// Builds the loaded table's indexes. It does not use the source.
void BuildIndexes(TableRun& table);

}  // namespace dbsync
