#include "service/jobs/lease_manager.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "service/store/lease_table.h"
#include "service/store/run_table.h"

namespace dbsync::service::jobs {
namespace {

using records::RunRecord;
using store::Connection;
using store::lease_table::LeaseState;

std::chrono::milliseconds HeartbeatInterval(const store::Store& store) {
  return std::min(std::chrono::milliseconds(500), store.recorder().rules().lease / 4);
}

// Stops the run if its state calls for that, and says whether it did.
bool StopFor(LeaseState state, Run& run) {
  if (state == LeaseState::kCancelled) {
    run.Cancel();
    return true;
  }
  if (state == LeaseState::kHeld || run.ticket().trigger == records::Trigger::kCommand) return false;
  run.Stop({Status::kError, "this node lost the run's lease, so it may not commit"});
  return true;
}

}  // namespace

LeaseManager::LeaseManager(store::Store& store)
    : store_(store), ticker_("leases", HeartbeatInterval(store), [this] {
        Heartbeat();
        return HeartbeatInterval(store_);
      }) {}

void LeaseManager::Hold(const std::shared_ptr<Run>& run) {
  const std::lock_guard lock(mutex_);
  held_.emplace(run->ticket().run_id, std::make_shared<Held>(Held{run}));
}

void LeaseManager::Fence(Run& run, const std::string& receipt, bool pins) {
  const std::chrono::milliseconds lease = store_.recorder().rules().lease;
  const auto expiry = std::chrono::steady_clock::now() + lease;
  LeaseState state = LeaseState::kLost;
  try {
    if (pins) KeepPresent(run);
    store_.Record([&](Connection& connection) {
      store::lease_table::Renew(connection, run.ticket().run_id, lease);
      state = store::lease_table::Fence(connection, run.ticket().run_id, receipt, pins);
    });
  } catch (const Error& error) {
    throw Error(ErrorKind::kTransient, "cannot confirm the run's lease: " + error.cause());
  }
  if (StopFor(state, run)) throw Error(ErrorKind::kCancelled, "stopped before the commit");
  if (!pins && std::chrono::steady_clock::now() > expiry)
    throw Error(ErrorKind::kTransient, "the run's lease ran out while the store confirmed it");
}

void LeaseManager::Release(const RunRecord& ended) {
  if (const std::lock_guard lock(mutex_); !held_.contains(ended.ticket.run_id)) return;
  try {
    if (store_.Record([&](Connection& connection) { store_.recorder().End(connection, ended); })) {
      Forget(ended.ticket.run_id);
    }
  } catch (const Error& error) {
    spdlog::warn("{}: its end will be recorded later: {}", ended.ticket.id, error.what());
  }
}

// A pinned lease lasts while this node has a connection to the store. The server closes the pool's connections if the
// node freezes in a transaction, so the run gets one of its own that stays idle.
void LeaseManager::KeepPresent(const Run& run) {
  if (store_.database().endpoint().engine == Engine::kSqlite) return;
  std::unique_ptr<Connection> presence = store_.database().Connect();
  const std::lock_guard lock(mutex_);
  held_.at(run.ticket().run_id)->presence.swap(presence);
}

void LeaseManager::Heartbeat() {
  struct Renewal {
    std::shared_ptr<Held> held;
    std::shared_ptr<const RunRecord> snapshot;
    LeaseState state = LeaseState::kHeld;
  };
  std::vector<Renewal> renewals;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : held_) renewals.push_back({entry.second});
  }
  // Outside the transaction: a run that is ending keeps its snapshot locked while it writes to the store.
  for (Renewal& renewal : renewals) renewal.snapshot = renewal.held->run->Snapshot();
  const bool is_recorded = store_.Record([&](Connection& connection) {
    for (Renewal& renewal : renewals) {
      renewal.state =
          store::lease_table::Renew(connection, renewal.snapshot->ticket.run_id, store_.recorder().rules().lease);
      if (renewal.state != LeaseState::kLost) Publish(connection, *renewal.held, renewal.snapshot);
    }
    store_.recorder().FailLostRuns(connection, store_.Now(), true);
  });
  if (!is_recorded) return;
  for (const Renewal& renewal : renewals) {
    StopFor(renewal.state, *renewal.held->run);
    if (renewal.snapshot->job.end_time) Forget(renewal.snapshot->ticket.run_id);
  }
}

void LeaseManager::Publish(Connection& connection, Held& held, const std::shared_ptr<const RunRecord>& snapshot) {
  constexpr std::chrono::microseconds kDelayPerByte(4);  // So that a job with many Items writes 250 kB a second.
  const auto now = std::chrono::steady_clock::now();
  if (snapshot->job.end_time) {
    store_.recorder().End(connection, *snapshot);
  } else if (held.published.lock() != snapshot && now >= held.publish_at) {
    store::run_table::Report(connection, *snapshot);
    if (snapshot->job.status == Status::kRunning) store::lease_table::MarkProgress(connection, snapshot->ticket.run_id);
    held.published = snapshot;
    held.publish_at = now + kDelayPerByte * snapshot->items.size();
  }
}

void LeaseManager::Forget(const std::string& run_id) {
  const std::lock_guard lock(mutex_);
  held_.erase(run_id);
}

}  // namespace dbsync::service::jobs
