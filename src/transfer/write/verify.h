#pragma once

#include <optional>
#include <string>

#include "transfer/write/target.h"

// Reading back what was written, before the commit, where the destination may not have stored what it was given.

namespace dbsync::write {

/// True if a trigger, a generated column, or a type whose rules we do not know, may change a row as it is written.
bool MayAlterRows(const TablePlan& plan);

/// True if writing `changes` makes `Apply` verify all of the table, whatever its side effects.
bool NeedsSourceRows(const TablePlan& plan, const ChangeSet& changes);

/// Adds the source's converted rows among `rows` to `out`, so that `VerifyAll` needs the source no more.
void KeepSourceRows(const TableSides& table, const Selection& rows, Spool& out);

/// Throws unless the inserted and updated rows are there as they were written. The table has a key.
void VerifyWritten(const Target& table);

/// Throws unless comparing `rows` again finds nothing to do. A new table is read under its work name.
void VerifyAll(const TableSides& table, const Selection& rows, const Spool* source_rows = nullptr);

/// After an insert has hit a unique key: names two keys that differ, but that the destination takes for one.
std::optional<std::string> FindMergedKeys(const Target& table);

}  // namespace dbsync::write
