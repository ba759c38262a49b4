#pragma once

#include <vector>

#include "transfer/model/table_plan.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::schema {

struct DefinitionRules {
  bool infer_all_types = false;  ///< Look at every value of a source whose declared types may be untrue.
  bool foreign_keys = true;
};

/// Defines the tables and columns that the destination lacks, after the source's. Each plan's notices tell where the
/// two sides' definitions will differ.
void DefineMissing(std::vector<TablePlan>& plans, SessionPool& source, SessionPool& dest, const DefinitionRules& rules);

}  // namespace dbsync::schema
