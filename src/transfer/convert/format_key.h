#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/contract.h"
#include "core/error.h"
#include "transfer/ports/dialect.h"

// How messages name a row.

namespace dbsync {

/// How many of a row's first cells name it: its key or, without one, a few that stand in.
std::size_t NamingCells(const Scope& scope);

/// Such as "id = 7". Cells that have a mask in `hidden` are not shown.
std::string FormatKey(Row row, const Scope& scope, const Dialect& dialect, const std::vector<const Mask*>& hidden = {});

/// If the error has the position of one of `rows`, adds that row's key to it.
void NameRow(Error& error, RowReader& rows, const Scope& scope, const Dialect& dialect,
             const std::vector<const Mask*>& hidden = {});

}  // namespace dbsync
