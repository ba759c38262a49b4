#pragma once

#include <vector>

#include "core/contract.h"
#include "core/parser/fields.h"

namespace dbsync::parser {

/// The contract's tables, each with the top-level keys laid over `defaults`, and its own over those.
/// A contract that names none has the one entry "*".
std::vector<TableSpec> ReadTables(Fields& root, TableSpec defaults);

/// A count of rows, or a share such as 10%.
DeleteLimit ReadDeleteLimit(const Node& node);

}  // namespace dbsync::parser
