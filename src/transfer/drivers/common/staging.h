#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "transfer/ports/dialect.h"
#include "transfer/ports/writers.h"

// What drivers share that bulk-load changes into a temporary table, and apply them from there.

namespace dbsync::drivers {

/// The alias of the temporary table.
inline constexpr std::string_view kStage = "dbsync_stage";

/// The columns that a change's rows have: for a delete by key, the key alone. They are renamed, so that the
/// contract's `where` cannot mean them.
std::vector<Column> StagedColumns(const Change& change);

/// True if the change has so many of the table's rows that a scan finds them sooner than the index does.
bool IsSweeping(const Change& change);

/// Puts the table's column names back into a server's message about staged rows.
std::string WithRealNames(std::string message, const Scope& scope);

/// The condition that pairs a row of the table with the staged row of the same key.
std::string SameKey(const Dialect& dialect, const Scope& scope);

/// Escapes backslashes, quotes, tabs, line breaks and NULs as COPY, LOAD DATA and MySQL's strings all expect.
void AppendEscaped(std::string_view bytes, Buffer& out);

/// For a delete without a key, in a table whose rows have addresses. `scan` reads its rows, each behind `address_size`
/// more cells, and `remove` deletes the rows at some addresses. Returns the sum of what that returns.
std::uint64_t DeleteByAddress(const Change& change, std::size_t address_size,
                              const std::function<std::unique_ptr<RowReader>()>& scan,
                              const std::function<std::uint64_t(RowReader&)>& remove);

}  // namespace dbsync::drivers
