#pragma once

#include "transfer/drivers/dialect.h"
#include "transfer/plan/described.h"

namespace dbsync {

/// Makes each row belong to one table of the run. A source's table brings the rows of its descendants, but for those
/// that are synced on their own or excluded. Of the destination's descendants, only their namesakes are in scope.
void SeparateDescendants(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                         const Dialect& source, const Dialect& dest);

/// Throws if the contract has a rule for a partition, which its parent's rows would bypass.
void CheckPartitions(const std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                     const DescribeTables& describe);

}  // namespace dbsync
