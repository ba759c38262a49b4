#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/job.h"
#include "transfer/model/row.h"
#include "transfer/model/table_plan.h"
#include "transfer/run/run_context.h"

namespace dbsync {

/// Books one table's counts on the job's Transferables: one for each chunk or, if the contract asks for
/// partitions, one for each of those, however the table is read. Any thread may use it.
class RowCounters {
 public:
  /// The counts of one chunk, on their way to the job. Use from one thread at a time.
  class Chunk {
   public:
    Chunk(RowCounters& accounts, std::size_t item) : accounts_(&accounts), item_(item) {}

    /// Rows that were read or skipped on each side.
    void Count(const Counts& rows) { pending_ += rows; }
    /// One more in the field, for a row as the destination spells it.
    void Change(Row row, std::int64_t Counts::*field);
    void Flush(Status status = Status::kRunning);

   private:
    RowCounters* accounts_;
    std::size_t item_;
    Counts pending_;
    std::unordered_map<std::string, Counts> by_partition_;
    std::string partition_;
  };

  RowCounters(const TablePlan& plan, const RunContext& context) : plan_(plan), context_(context) {}

  /// Counts the partitions on both sides, among the rows that meet the conditions. Call it first, or never.
  void ListPartitions(const std::string& source_condition, const std::string& dest_condition);

  Chunk Open();
  /// Marks the partitions as done.
  void Close();
  Counts Total() const;

 private:
  /// `cells` are the partition's values, as the destination spells them. Needs mutex_.
  std::size_t ItemOf(const std::string& cells);

  const TablePlan& plan_;
  const RunContext& context_;
  std::vector<std::size_t> columns_;  ///< The partitions' columns; empty if there are chunks.
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::size_t> partitions_;  // Guarded by mutex_.
  Counts total_;                                             // Guarded by mutex_.
};

}  // namespace dbsync
