#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "transfer/ports/database.h"

// Sharing out a table by the values of one column.

namespace dbsync {

/// The condition for the slices from `first` up to, and without, `last`.
std::string Between(const Dialect& dialect, const Cuts& cuts, std::size_t first, std::size_t last);

/// The value of `column` that follows the literal `after`, if that is not empty, at a distance of `rows` rows in
/// the scope. The batch is empty if the rows end before.
RowBatch FindCut(Session& session, const Dialect& dialect, const Scope& scope, const Column& column,
                 const std::string& after, std::int64_t rows);

/// `Session::Cut` for a table whose rows lie in the order of `key`.
Cuts CutAtKeys(Session& session, const Dialect& dialect, const Scope& scope, const Column& key,
               const std::vector<double>& shares);

}  // namespace dbsync
