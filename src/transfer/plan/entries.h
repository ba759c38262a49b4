#pragma once

#include <string>
#include <vector>

#include "core/contract.h"

namespace dbsync::plan {

/// The keys of a table that several entries match: its `own`, if it has one, and `patterns` in the contract's order.
/// The narrowest entry decides, and the masks and excluded columns of all add up. Throws where that is ambiguous.
TableSpec MergeEntries(const TableSpec* own, const std::vector<const TableSpec*>& patterns, const std::string& label);

/// Adds the masks and excluded columns of `wider`, for the columns and keys that `spec` does not decide itself.
void InheritSecrets(TableSpec& spec, const TableSpec& wider);

/// Does `name` fit a pattern with * and ?, in any letter case?
bool FitsPattern(const std::string& pattern, const std::string& name);

}  // namespace dbsync::plan
