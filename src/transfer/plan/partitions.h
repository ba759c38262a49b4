#pragma once

#include <string>

#include "transfer/model/table_plan.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::plan {

/// If the contract lists partitions by queries, narrows both scopes to them.
void NarrowToListedPartitions(TablePlan& plan, SessionPool& source, SessionPool& dest);

/// The condition on the source's rows that their key lies above the destination's highest in their partition.
std::string NewKeysOnly(const TablePlan& plan, SessionPool& source, SessionPool& dest);

/// Reads `groups` and then `aggregate` for each of their values among the scope's rows that meet `condition`.
RowBatch ReadGroups(SessionPool& pool, const Scope& scope, const std::vector<Column>& groups, const Column& aggregate,
                    const std::string& condition);

}  // namespace dbsync::plan
