#pragma once

#include <string_view>

#include "transfer/model/schema.h"

namespace dbsync::drivers::postgres {

/// True only if the expression surely depends on nothing but the row's own columns: not on the clock, another
/// table, a setting, or a function that we do not know.
bool IsRowLocal(std::string_view sql, const Scope& scope);

}  // namespace dbsync::drivers::postgres
