#pragma once

#include <cstddef>
#include <functional>

#include "transfer/capture/matcher.h"
#include "transfer/capture/table_run.h"

namespace dbsync {

/// Reads some of a table's rows from both sides, each side once and to its confirmed end, into parts to be matched.
struct Pass {
  TableRun& table;
  Selection selection;
  std::uint64_t bytes = 0;  ///< An estimate of each side.
  std::size_t threads = 1;  ///< With more than one, the sides are read at once, and in slices.
  bool recorded = true;     ///< The ledger sees the rows.

  /// Hears how many more rows were read. Any thread may call it.
  std::function<void(const Counts& rows)> on_rows;
  /// Gets each pair of parts, and its share of them all. Any thread may call it.
  std::function<void(const Spool& source, const Spool& dest, double share)> on_parts;

  std::size_t parts = 0;               ///< How many to make; 0 for as few as fit in memory.
  const Spool* source_rows = nullptr;  ///< If set, they stand in for the source's.

  void Run() const;
};

MatchRules RulesFor(const TableRun& table);

}  // namespace dbsync
