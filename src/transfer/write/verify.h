#pragma once

#include <optional>
#include <string>

#include "transfer/capture/table_run.h"

// Reading back what was written, before the commit, where the destination may not have stored what it was given.

namespace dbsync {

/// True if a trigger, a generated column, or a type whose rules we do not know, may change a row as it is written.
bool MayAlterRows(const TablePlan& plan);

/// Reads the source's rows into `table.expected`, so that `VerifyAll` needs the source no more.
void KeepSourceRows(TableRun& table);

/// Throws unless the inserted and updated rows are there as they were written. The table has a key.
void VerifyWritten(TableRun& table);

/// Throws unless comparing the source with the destination's table `name` again finds nothing to do.
void VerifyAll(TableRun& table, const TableName& name);

/// After an insert has hit a unique key: names two keys that differ, but that the destination takes for one.
std::optional<std::string> FindMergedKeys(const TableRun& table);

}  // namespace dbsync
