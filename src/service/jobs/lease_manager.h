#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "service/jobs/run.h"
#include "service/store/store.h"
#include "service/support/ticker.h"

namespace dbsync::service::jobs {

/// The heartbeat of this process's runs. Twice a second it renews their leases, publishes their
/// progress, stops those that were cancelled elsewhere or have lost their lease, and fails the runs of lost nodes.
/// Any thread may call any method.
class LeaseManager {
 public:
  explicit LeaseManager(store::Store& store);

  /// Starts to renew the lease of a run that has begun in the store.
  void Hold(const std::shared_ptr<Run>& run);

  /// The fencing check: throws unless the run still holds its lease. See `lease_table::Fence`.
  void Fence(Run& run, const std::string& receipt, bool pins);

  /// Records the end of a run that it holds, and keeps trying if the store fails now.
  void Release(const records::RunRecord& ended);

 private:
  struct Held {
    std::shared_ptr<Run> run;
    std::unique_ptr<store::Connection> presence;  // Guarded by mutex_.
    // Used by the ticker alone:
    std::weak_ptr<const records::RunRecord> published;
    std::chrono::steady_clock::time_point publish_at;
  };

  void KeepPresent(const Run& run);
  void Heartbeat();
  void Publish(store::Connection& connection, Held& held, const std::shared_ptr<const records::RunRecord>& snapshot);
  void Forget(const std::string& run_id);

  store::Store& store_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Held>> held_;  // Guarded by mutex_. By run id.
  support::Ticker ticker_;
};

}  // namespace dbsync::service::jobs
