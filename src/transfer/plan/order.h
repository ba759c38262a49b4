#pragma once

#include <cstddef>
#include <vector>

#include "transfer/model/table_plan.h"

namespace dbsync::plan {

/// Tables that are written together: one, or several whose foreign keys form a cycle.
struct TableGroup {
  std::vector<std::size_t> members;  ///< Positions among the plans.
  bool circular = false;             ///< Also true of a table that refers to itself.
};

/// Orders the plans by the destination's foreign keys, parents first.
std::vector<TableGroup> OrderTables(const std::vector<TablePlan>& plans);

}  // namespace dbsync::plan
