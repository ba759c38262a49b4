#pragma once

#include "transfer/plan/names.h"

namespace dbsync::plan {

/// True if any entry hides a column's values.
bool HasMasks(const Contract& contract);

/// Does the table's resolved `mask` hide this column?
bool IsMasked(const TableSpec& spec, const std::string& column);

/// Leaves each table's `mask` with the columns that it has, under the table's own names. Masks then
/// spread to wherever a masked value shows again: inheriting tables, generated columns and foreign keys.
/// Throws for a masked or excluded name that none of its entry's tables has, since such a typo might leak data.
void ResolveMasks(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                  const DescribeTables& describe);

}  // namespace dbsync::plan
