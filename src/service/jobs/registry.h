#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "service/jobs/run.h"
#include "service/store/store.h"

namespace dbsync::service::jobs {

/// The jobs by id. This process's runs are in memory, and have the live counts of `Job::Update`. Earlier runs and
/// those of other processes come from the store, as they were last published, with the shards of a run as one job.
/// Any thread may call any method. Those that read the store throw its errors.
class Registry {
 public:
  using RunPtr = std::shared_ptr<const records::RunRecord>;

  /// Ended runs beyond this many are dropped from memory, oldest first.
  static constexpr std::size_t kEndedRunsKept = 100;

  /// Without a store, it knows this process's runs alone.
  explicit Registry(store::Store* store = nullptr) : store_(store) {}

  /// Adds a queued run. Returns null if the id has a live run in this process.
  std::shared_ptr<Run> Create(records::RunTicket ticket, Time now);

  /// The live or else the last run of `id`; null if it has none.
  RunPtr Get(const std::string& id, records::Items items) const;

  /// As `Get`, but it never blocks: null unless the run is live in this process and can be had at once.
  RunPtr TryGet(const std::string& id, records::Items items) const;

  /// The live jobs, oldest first, then the last runs of up to `recent` other ids, newest first.
  std::vector<RunPtr> List(std::int64_t recent, records::Items items) const;

  /// What `Get` gives for each of `ids`.
  std::vector<RunPtr> List(std::span<const std::string> ids, records::Items items) const;

  /// Asks the live run of `id` to stop, in whichever process it is. Returns false if there is none.
  bool Cancel(const std::string& id);

  /// This process's latest run of `id`, or null.
  std::shared_ptr<Run> Find(const std::string& id) const;

  /// Forgets a run that never started, or whose id the store has given to another.
  void Remove(const Run& run);

 private:
  using RunList = std::list<std::shared_ptr<Run>>;

  std::vector<RunPtr> Snapshots() const;  // Oldest first.
  void Erase(RunList::iterator run);      // Needs mutex_.

  store::Store* const store_;
  mutable std::mutex mutex_;
  RunList runs_;                                              // Guarded by mutex_.
  std::unordered_map<std::string, RunList::iterator> by_id_;  // Guarded by mutex_.
};

}  // namespace dbsync::service::jobs
