#pragma once

#include <map>
#include <set>
#include <string>

#include "transfer/drivers/session_pool.h"
#include "transfer/plan/names.h"
#include "transfer/plan/table_plan.h"

namespace dbsync {

/// The columns that `excludeColumns`, `mask` or `transform` name in this table, and that it has. A key that stands
/// for many tables may name a column that only some have; a name that none has is a slip, and might leak data.
std::set<std::string> TreatedColumns(const TableSpec& spec, const Table& source);

/// Chooses one table's columns and key, and pairs them with the destination's. `dest` has no columns if it does not
/// exist. The types of columns that the destination lacks are left to `DefineMissing`.
/// The table need not have the `shared` columns.
TablePlan PlanColumns(const Pairing& pairing, Table source, Table dest, const std::set<std::string>& shared,
                      SessionPool& source_pool);

/// A column of the scope's table, or one of `pseudo`, with its type. Throws if there is none.
Column ResolveColumn(const Scope& scope, const std::map<std::string, std::string>& pseudo, const std::string& name,
                     SessionPool& pool);

/// The columns of a query that the contract gives.
Table DescribeQuery(std::string query, SessionPool& pool);

}  // namespace dbsync
