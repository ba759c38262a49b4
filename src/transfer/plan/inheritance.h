#pragma once

#include "transfer/plan/names.h"
#include "transfer/ports/dialect.h"

namespace dbsync::plan {

/// Makes each row belong to one table of the run. A source's table brings the rows of its descendants, but for those
/// that are synced on their own or excluded. Of the destination's descendants, only their namesakes are in scope,
/// unless `destWhere` asks for the whole table.
void SeparateDescendants(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                         const Dialect& source, const Dialect& dest);

/// Gives each destination table the foreign keys of the descendants in its scope, since its writes reach those too.
void AddKeysOfDescendants(std::vector<DescribedPair>& pairs, const DescribeTables& describe_dest);

/// Throws if a partition is synced beside its parent, which would write its rows twice or bypass its masks.
void CheckSyncedPartitions(const std::vector<DescribedPair>& pairs);

/// Throws if `exclude` matches a partition of a synced table on one `side`, whose rows are synced all the same.
void CheckExcludedPartitions(const std::vector<DescribedPair>& pairs, Table DescribedPair::*side,
                             const Contract& contract, const Namespace& names, const DescribeTables& describe);

}  // namespace dbsync::plan
