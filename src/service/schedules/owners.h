#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "service/records/run_record.h"
#include "service/store/store.h"
#include "transfer/sync.h"

namespace dbsync::service::schedules {

/// Knows which contracts are in use, so that the engine can refuse a second mirror into the rows of one of them: those
/// of schedules, of live jobs on any node, and of the requests that this process has run. Any thread may use it.
class Owners {
 public:
  explicit Owners(store::Store& store) : store_(store) {}

  /// Sets `owner` and `is_active` for a run that is about to start.
  void Register(const records::RunTicket& ticket, SyncOptions& options);

 private:
  static constexpr std::size_t kRequestsKept = 10'000;

  bool IsActive(const std::string& owner);

  store::Store& store_;
  std::mutex mutex_;
  std::deque<std::string> requested_;  // Guarded by mutex_. Ids, the oldest first.
};

}  // namespace dbsync::service::schedules
