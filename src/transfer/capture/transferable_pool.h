#pragma once

#include <set>
#include <unordered_map>

#include "core/job.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::capture {

/// Runs the Transferables of one table, and books them on the job. If the contract asks for partitions, the job shows
/// one Transferable for each of those instead, however the table is read. Any thread may use it.
class TransferablePool {
 public:
  /// A Transferable at work. Use from one thread at a time; once it has reported, copies of it can serve others.
  class Task {
   public:
    explicit Task(TransferablePool& pool) : pool_(&pool) {}

    /// Rows that were read or skipped on each side.
    void Count(const Counts& rows) { Pending() += rows; }

    /// One more in the field, for a row as the destination encodes it.
    void Change(Row row, std::int64_t Counts::*field);

    /// Shows the counts so far on the job.
    void Report() { Book(false); }

    /// Ends this Transferable, and goes on as the next. One that counts nothing never shows.
    void Finish();

   private:
    Counts& Pending() { return pending_ ? *pending_ : pending_.emplace(); }
    void Book(bool is_finished);

    TransferablePool* pool_;
    std::optional<std::size_t> item_;
    std::optional<Counts> pending_;
    std::unordered_map<std::string, Counts> by_partition_;
    std::string partition_;
  };

  using Work = std::function<void(Task&)>;

  /// With no `job`, it only keeps the total. If the run `writes`, a Transferable that has found changes stays running,
  /// since they may yet be rolled back: the job's end decides.
  TransferablePool(const TableSides& table, Job* job, bool writes) : table_(table), job_(job), writes_(writes) {}

  /// Counts the partitions on both sides among these rows. Until then, there are none.
  void ListPartitions(const Selection& rows);

  /// Runs one on the caller's thread.
  void Run(const Work& work);

  /// Runs `count` of them on up to `threads` threads.
  void Run(std::size_t count, std::size_t threads, const std::function<void(std::size_t, Task&)>& work);

  /// Runs what `next` gives, until that is empty.
  void Drain(std::size_t threads, const std::function<Work()>& next);

  Counts Total() const;

 private:
  /// `cells` are the partition's values, as the destination encodes them. Needs mutex_.
  std::size_t ItemOf(const std::string& cells);

  const TableSides& table_;
  Job* job_;
  bool writes_;
  std::vector<std::size_t> columns_;  ///< The partitions' columns; empty if there are chunks.
  mutable std::mutex mutex_;          // Guards all below.
  std::unordered_map<std::string, std::size_t> partitions_;
  std::set<std::size_t> uncommitted_;
  Counts total_;
};

}  // namespace dbsync::capture
