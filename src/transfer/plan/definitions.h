#pragma once

#include <vector>

#include "transfer/drivers/session_pool.h"
#include "transfer/plan/table_plan.h"

namespace dbsync {

struct DefinitionRules {
  bool survey_all = false;  ///< Look at every value of a source whose declared types may be untrue.
  bool foreign_keys = true;
};

/// Defines the tables and columns that the destination lacks, after the source's. Each plan's notices tell where the
/// two sides' definitions will differ.
void DefineMissing(std::vector<TablePlan>& plans, SessionPool& source, const Dialect& dest,
                   const DefinitionRules& rules);

}  // namespace dbsync
