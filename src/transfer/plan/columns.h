#pragma once

#include <map>
#include <set>
#include <string>

#include "transfer/model/table_plan.h"
#include "transfer/plan/names.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::plan {

/// The contract's SQL may call the table `t` or by the source's name, and that on both sides.
std::string ChooseAlias(const TableSpec& spec, const TableName& source);

/// The columns that `transform` names in this table, and that it has. A key that stands for many tables may name a
/// column that only some have; a name that none has is a typo.
std::set<std::string> TransformedColumns(const DescribedPair& pair);

/// Chooses one table's columns and key, and pairs them with the destination's. The types of columns that the
/// destination lacks are left to `DefineMissing`. The table need not have the `shared` columns that are transformed.
TablePlan PlanColumns(DescribedPair pair, const std::set<std::string>& shared, SessionPool& source_pool,
                      SessionPool& dest_pool);

/// Throws if `rename` or `columnTypes` names a column that none of its tables has.
void CheckRuleNames(const std::vector<TablePlan>& plans);

/// A mirror finds the rows to delete by its filter. Throws if that reads a column which is not copied unchanged.
void CheckFilterColumns(const std::vector<TablePlan>& plans);

/// A column of the scope's table, or one of `pseudo`, with its type. Throws if there is none.
Column ResolveColumn(const Scope& scope, const std::map<std::string, std::string>& pseudo, const std::string& name,
                     SessionPool& pool);

/// The columns of a query that the contract gives.
Table DescribeQuery(std::string query, SessionPool& pool);

/// Makes the dates and bytes inside JSON keep their types where both sides have such JSON and there is no mask. Throws
/// if a document has any and a driver cannot carry them. The destination's columns must have their types.
void KeepJsonTypes(TablePlan& plan, SessionPool& source, SessionPool& dest);

}  // namespace dbsync::plan
