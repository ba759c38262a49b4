#pragma once

#include <vector>

#include "transfer/ports/session.h"

namespace dbsync::schema {

/// Reads all rows, and changes each column's type to one that holds its values, unless the declared one does.
void InferTypes(Session& session, const Dialect& dialect, Scope& scope, const std::vector<std::size_t>& columns);

}  // namespace dbsync::schema
