#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "service/records/run_record.h"
#include "service/store/connection.h"

/// The statements on dbsync_leases. A run is live for as long as it has a row there, and whoever removes the row
/// writes the run's end. Leases are timed by the database's clock, so the nodes' clocks need not agree.
namespace dbsync::service::store::lease_table {

enum class LeaseState { kHeld, kCancelled, kLost };

/// False if the id has a live run. Commands always get a lease: the store never blocks `dbsync run`.
bool Take(Connection& connection, const records::RunTicket& ticket, std::int64_t node,
          std::chrono::milliseconds length);

LeaseState Renew(Connection& connection, const std::string& run_id, std::chrono::milliseconds length);

/// Notes that the run has made progress.
void MarkProgress(Connection& connection, const std::string& run_id);

/// The ids with a run that has started and has made no progress for `span`.
std::set<std::string> Stalled(Connection& connection, std::chrono::milliseconds span);

/// The fencing check before a commit: returns the lease's state, and stores the commit's receipt. A lease that it
/// `pins` does not expire while the node is connected to the store, however long it freezes.
LeaseState Fence(Connection& connection, const std::string& run_id, const std::string& receipt, bool pins);

/// False if the lease was lost.
bool Release(Connection& connection, const std::string& run_id);

/// Asks the nodes that run `id` to cancel it. False if none does.
bool Cancel(Connection& connection, const std::string& id);

struct LostRun {
  std::string run_id;
  bool was_committing = false;  ///< It had passed the fencing check.
  std::string receipt;
};

/// The runs whose node has died or has stopped renewing. In a transaction, they stay so until it ends.
/// Those of `own_node` count only if it `has_renewed` all that it knows of.
std::vector<LostRun> LostRuns(Connection& connection, std::int64_t own_node, bool has_renewed);

}  // namespace dbsync::service::store::lease_table
