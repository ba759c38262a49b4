#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/job.h"
#include "service/jobs/run.h"

namespace dbsync {

/// The jobs of this process: the latest run of each id, while it runs and for a time afterwards.
/// What it returns has live counts. Any thread may call any method.
class Registry {
 public:
  /// Ended runs beyond this many are forgotten, oldest first.
  static constexpr std::size_t kEndedRunsKept = 100;

  /// Adds a queued run. Returns null if the id has a run that has not ended.
  std::shared_ptr<Run> Create(RunTicket ticket, Time now);

  std::optional<JobState> Get(const std::string& id) const;

  /// Oldest first.
  std::vector<JobState> List() const;

  /// In the order of `ids`, without those that it does not know.
  std::vector<JobState> List(std::span<const std::string> ids) const;

  /// Null for an unknown id.
  std::shared_ptr<Run> Find(const std::string& id) const;

  /// Oldest first.
  std::vector<std::shared_ptr<Run>> Runs() const;

  /// Forgets a run that never started, or that the store has taken over.
  void Remove(const Run& run);

 private:
  using RunList = std::list<std::shared_ptr<Run>>;

  void Erase(RunList::iterator run);  // Needs mutex_.

  mutable std::mutex mutex_;
  RunList runs_;                                              // Guarded by mutex_.
  std::unordered_map<std::string, RunList::iterator> by_id_;  // Guarded by mutex_.
};

}  // namespace dbsync
