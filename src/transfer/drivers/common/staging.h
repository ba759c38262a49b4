#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/buffer.h"
#include "transfer/ports/database.h"
#include "transfer/ports/dialect.h"

// What drivers share that bulk-load changes into a temporary table, and apply them from there.

namespace dbsync {

/// The alias of the temporary table.
inline constexpr std::string_view kStage = "dbsync_stage";

/// The columns that a change's rows have: for a delete by key, the key alone. They are renamed, so that the
/// contract's `where` cannot mean them.
std::vector<Column> StagedColumns(const Change& change);

/// True if the change has so many of the table's rows that a scan finds them sooner than the index does.
bool IsSweeping(const Change& change);

/// "a as dbsync_1, b as dbsync_2", to give the temporary table the real one's types.
std::string StagedSelectList(const Dialect& dialect, const Change& change);

/// Puts the table's column names back into a server's message about staged rows.
std::string WithRealNames(std::string message, const Scope& scope);

/// The condition that pairs a row of the table with the staged row of the same key.
std::string SameKey(const Dialect& dialect, const Scope& scope);

/// Escapes backslashes, quotes, tabs, line breaks and NULs as COPY, LOAD DATA and MySQL's strings all expect.
void AppendEscaped(std::string_view bytes, Buffer& out);

}  // namespace dbsync
