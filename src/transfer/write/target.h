#pragma once

#include "transfer/model/change_set.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::write {

/// A table of the destination with what is to be written to it. Its plan reads the added columns as they will be.
struct Target : TableSides {
  const ChangeSet& changes;
  Selection verified;                  ///< The rows that must be right if all of the table has to be verified.
  const Spool* source_rows = nullptr;  ///< The source's among them, converted, if that is expected.
};

inline std::int64_t RowsInScope(const Target& table) {
  return std::max(table.plan.dest.table.rows, table.changes.hints().dest_rows);
}

}  // namespace dbsync::write
