#include "service/jobs/lease_keeper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/error.h"
#include "service/store/lease_table.h"
#include "service/store/run_table.h"

namespace dbsync {
namespace {

using lease_table::Standing;

std::chrono::milliseconds BeatOf(const Store& store) {
  return std::min(std::chrono::milliseconds(500), store.ledger().rules().lease / 4);
}

// Stops the run if its standing calls for that, and says whether it did.
bool StopFor(Standing standing, Run& run) {
  if (standing == Standing::kCancelled) {
    run.Cancel();
    return true;
  }
  if (standing == Standing::kHeld || run.ticket().trigger == Trigger::kCommand) return false;
  run.Stop({Status::kError, "this node lost the run's lease, so it may not commit"});
  return true;
}

}  // namespace

LeaseKeeper::LeaseKeeper(Store& store)
    : store_(store), ticker_("leases", BeatOf(store), [this] {
        Beat();
        return BeatOf(store_);
      }) {}

void LeaseKeeper::Hold(const std::shared_ptr<Run>& run) {
  const std::lock_guard lock(mutex_);
  held_.emplace(run->ticket().run_id, std::make_shared<Held>(Held{run}));
}

void LeaseKeeper::Fence(Run& run, const std::string& receipt, bool pins) {
  const std::chrono::milliseconds lease = store_.ledger().rules().lease;
  const auto expiry = std::chrono::steady_clock::now() + lease;
  Standing standing = Standing::kLost;
  try {
    if (pins) KeepPresent(run);
    store_.Record([&](Connection& connection) {
      lease_table::Renew(connection, run.ticket().run_id, lease);
      standing = lease_table::Fence(connection, run.ticket().run_id, receipt, pins);
    });
  } catch (const Error& error) {
    throw Error(ErrorKind::kTransient, "cannot confirm the run's lease: " + error.cause());
  }
  if (StopFor(standing, run)) throw Error(ErrorKind::kCancelled, "stopped before the commit");
  if (!pins && std::chrono::steady_clock::now() > expiry)
    throw Error(ErrorKind::kTransient, "the run's lease ran out while the store confirmed it");
}

void LeaseKeeper::Release(const RunRecord& ended) {
  if (const std::lock_guard lock(mutex_); !held_.contains(ended.ticket.run_id)) return;
  try {
    if (store_.Record([&](Connection& connection) { store_.ledger().End(connection, ended); })) {
      Forget(ended.ticket.run_id);
    }
  } catch (const Error& error) {
    spdlog::warn("{}: its end will be recorded later: {}", ended.ticket.id, error.what());
  }
}

// A pinned lease rests on this node's presence. A server ends the pool's connections if the node freezes
// in a transaction, so the run gets one that stays idle.
void LeaseKeeper::KeepPresent(const Run& run) {
  if (store_.database().endpoint().engine == Engine::kSqlite) return;
  std::unique_ptr<Connection> witness = store_.database().Connect();
  const std::lock_guard lock(mutex_);
  held_.at(run.ticket().run_id)->witness.swap(witness);
}

void LeaseKeeper::Beat() {
  struct Turn {
    std::shared_ptr<Held> held;
    std::shared_ptr<const RunRecord> snapshot;
    Standing standing = Standing::kHeld;
  };
  std::vector<Turn> turns;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : held_) turns.push_back({entry.second});
  }
  // Outside the transaction: a run that is ending keeps its snapshot locked while it writes to the store.
  for (Turn& turn : turns) turn.snapshot = turn.held->run->Snapshot();
  const bool is_recorded = store_.Record([&](Connection& connection) {
    for (Turn& turn : turns) {
      turn.standing = lease_table::Renew(connection, turn.snapshot->ticket.run_id, store_.ledger().rules().lease);
      if (turn.standing != Standing::kLost) Publish(connection, *turn.held, turn.snapshot);
    }
    store_.ledger().Reap(connection, store_.Now(), true);
  });
  if (!is_recorded) return;
  for (const Turn& turn : turns) {
    StopFor(turn.standing, *turn.held->run);
    if (turn.snapshot->job.end_time) Forget(turn.snapshot->ticket.run_id);
  }
}

void LeaseKeeper::Publish(Connection& connection, Held& held, const std::shared_ptr<const RunRecord>& snapshot) {
  constexpr std::chrono::microseconds kRestPerByte(4);  // So that a job with many Items writes 250 kB a second.
  const auto now = std::chrono::steady_clock::now();
  if (snapshot->job.end_time) {
    store_.ledger().End(connection, *snapshot);
  } else if (held.published.lock() != snapshot && now >= held.publish_at) {
    run_table::Report(connection, *snapshot);
    if (snapshot->job.status == Status::kRunning) lease_table::MarkProgress(connection, snapshot->ticket.run_id);
    held.published = snapshot;
    held.publish_at = now + kRestPerByte * snapshot->items.size();
  }
}

void LeaseKeeper::Forget(const std::string& run_id) {
  const std::lock_guard lock(mutex_);
  held_.erase(run_id);
}

}  // namespace dbsync
