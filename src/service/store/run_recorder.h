#pragma once

#include <chrono>
#include <cstdint>

#include "core/contract.h"
#include "service/records/run_record.h"
#include "service/store/cipher.h"
#include "service/store/connection.h"
#include "service/store/run_table.h"

namespace dbsync::service::store {

/// The steps in a run's life that change several of the store's tables together. Each needs a transaction.
class RunRecorder {
 public:
  struct Rules {
    run_table::Retention history;
    std::chrono::milliseconds lease{10'000};  ///< How long a node may miss its heartbeat before its runs count as lost.
  };

  /// A due time whose node is lost is run again, up to this many times in all: the run may be what kills the nodes.
  static constexpr std::size_t kMostAttempts = 5;

  RunRecorder(Rules rules, std::int64_t node, Cipher& cipher) : rules_(rules), node_(node), cipher_(cipher) {}

  const Rules& rules() const { return rules_; }

  /// Records a run of this node, under a lease. False if the id has a live run.
  bool Begin(Connection& connection, const records::RunRecord& run) const;

  /// Prepares the contract's hooks for a run that has begun. A schedule prepares its own onSla, ahead of the run.
  void ArmHooks(Connection& connection, const records::RunTicket& ticket, const Contract& contract) const;

  /// Records a run's end and makes its hook due. If the lease was lost, the failure that was then recorded stands.
  void End(Connection& connection, const records::RunRecord& run) const;

  /// Fails the runs of nodes that have died or let their leases expire. Returns how many. See `lease_table::LostRuns`
  /// for `has_renewed`.
  std::size_t FailLostRuns(Connection& connection, Time now, bool has_renewed) const;

 private:
  const Rules rules_;
  const std::int64_t node_;
  Cipher& cipher_;
};

}  // namespace dbsync::service::store
