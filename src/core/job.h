#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/schedule.h"

namespace dbsync {

enum class Status { kQueued, kRunning, kDone, kError, kCancelled };

std::string_view ToString(Status status);

struct Counts {
  std::int64_t source = 0;  ///< Rows in scope before the run.
  std::int64_t dest = 0;
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;

  std::int64_t Transferred() const { return inserted + updated; }
  std::int64_t Changed() const { return Transferred() + deleted; }
  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

/// One chunk or partition of a table.
struct Transferable {
  std::string table;
  std::string partition;  ///< Such as "region = eu"; empty for a chunk.
  Status status = Status::kQueued;
  Counts counts;
};

struct Progress {
  double pct = 0;  ///< Never goes down, and is 100 only when the job is done.
  Counts counts;   ///< The sums over the Transferables.
};

/// A job at one moment.
struct JobState {
  std::string id;
  std::string run_id;
  Status status = Status::kQueued;
  std::string error;
  bool chunked = false;  ///< Some table has more than one Transferable.
  Time start_time;
  std::optional<Time> end_time;
  Progress progress;
  std::vector<Transferable> items;
  std::vector<std::string> notices;  ///< What the run left out or wants the user to know.
};

/// One run of a contract. Any thread may call any method.
class Job {
 public:
  Job(std::string id, std::string run_id, Time now);

  /// Leaves the queue.
  void Start(Time now);

  /// Returns the index by which `Report` knows the item. A table's items need not be adjacent.
  std::size_t Add(Transferable item);

  /// Adds `delta` to an item's counts and sets its status. Workers call it once a batch.
  void Report(std::size_t item, const Counts& delta, Status status = Status::kRunning);

  /// Raises Pct to `share` (0 to 1) of the work, but keeps it under 100.
  void Advance(double share);

  /// Adds a notice, unless the job has it.
  void Notice(std::string text);

  /// Forgets the items before another attempt. Pct stays.
  void Restart();

  /// Sums the items into the progress, and returns a copy made under the same lock.
  JobState Update();

  /// As `Update`, but the copy has no items.
  JobState Summary();

  /// Records a failure; the first one stays. `status` is kError or kCancelled.
  void Fail(Status status, std::string error);

  /// Ends the job: with its failure if it had one, else as done.
  void Done(Time now);

  /// True until `Done`, also while queued.
  bool IsRunning() const;

  /// Counts changes, so that a reader can tell that its copy is current.
  std::uint64_t Revision() const;

 private:
  void Sum();  // Needs mutex_.

  mutable std::mutex mutex_;
  JobState state_;                   // Guarded by mutex_. Its items stay empty.
  std::vector<Transferable> items_;  // Guarded by mutex_.
  std::vector<std::string> tables_;  // Guarded by mutex_. Sorted; filled until the job is chunked.
  std::optional<Status> failure_;    // Guarded by mutex_.
  std::uint64_t revision_ = 0;       // Guarded by mutex_.
};

}  // namespace dbsync
