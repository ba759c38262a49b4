#pragma once

#include <set>
#include <span>

#include "transfer/plan/order.h"
#include "transfer/write/target.h"

namespace dbsync::write {

/// Throws if the table's changes include an update that the destination forbids.
void CheckUpdatable(const Target& table);

/// The columns of an existing table whose counters are behind the source's. `Apply` advances them.
std::vector<std::size_t> LaggingCounters(const TablePlan& plan);

/// Tells the tables that `Apply` will write from any that may take their names before then.
std::string IdentifyWritten(std::span<const Target> tables);

struct Applied {
  std::unique_ptr<ChangeWriter> transaction;  ///< It is still open.
  std::set<TableName> reached;                ///< The tables that a trigger or a cascade may have written to.
};

/// Writes all tables' changes in one transaction on the destination's main session, which must be its only one, and
/// verifies them. `identity` is from within the snapshot. It does not use the source: if it lacks `source_rows` to
/// verify a table with, it throws `NeedsPrecautions`.
Applied Apply(std::span<const Target> tables, std::vector<plan::TableGroup> groups, std::string identity,
              const Notify& notify);

}  // namespace dbsync::write
