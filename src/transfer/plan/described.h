#pragma once

#include <functional>
#include <vector>

#include "transfer/model/table_plan.h"
#include "transfer/plan/names.h"

namespace dbsync {

/// A pairing with what the two catalogs say of its tables. `dest` has no columns if it does not exist.
struct DescribedPair {
  Pairing pairing;
  Table source;
  Table dest;
  std::string source_rows;  ///< Conditions that narrow each table, besides the contract's.
  std::string dest_rows;
  DestDescendants descendants;
};

/// Describes more of one side's tables.
using DescribeTables = std::function<std::vector<Table>(const std::vector<TableName>&)>;

}  // namespace dbsync
