#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "transfer/ports/session_pool.h"

namespace dbsync::capture {

/// Cuts a table into ranges of its key's first column, at values taken from the source's rows. The ranges are
/// half-open, and the first and the last are unbounded. Any thread may use it.
class RangeSplitter {
 public:
  /// True if both sides order that column alike, and can read a range of it cheaply.
  static bool CanCut(const TablePlan& plan);
  /// Rows in a chunk: what the contract says, or as many as fit in memory.
  static std::int64_t ChunkRows(const TablePlan& plan);

  explicit RangeSplitter(const TableSides& table) : table_(table) {}

  /// Nullopt after the last range.
  std::optional<Selection> Next();

 private:
  const TableSides& table_;
  std::mutex mutex_;
  Selection lower_;     // Guarded by mutex_. Each side's literal.
  bool ended_ = false;  // Guarded by mutex_.
};

}  // namespace dbsync::capture
