#pragma once

#include "transfer/ports/session_pool.h"

namespace dbsync::schema {

/// Adds to the outline of a table that another engine is to get the rules that its types and its rows call for.
void SuggestRules(const TableSides& table, TableOutline& outline);

}  // namespace dbsync::schema
