#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/job.h"
#include "transfer/sync.h"

namespace dbsync::service::records {

/// What asked for a run.
enum class Trigger { kCommand, kRequest, kSchedule };

/// What is known of a run before it starts.
struct RunTicket {
  std::string id;
  std::string run_id;
  Trigger trigger = Trigger::kCommand;
  Time due;  ///< The schedule's time, else when the run was asked for.
  Shard shard;
  std::string node;                ///< The process that runs it, as "host:pid".
  bool asks_for_schedule = false;  ///< A request to run the id's schedule now. The store does not keep this.

  /// False if someone else gave the contract, even if its id is a schedule's.
  bool RunsSchedule() const { return trigger == Trigger::kSchedule || asks_for_schedule; }
};

/// A ticket for a run in this process, with a new run id.
RunTicket NewTicket(std::string id, Trigger trigger, Time due, Shard shard = {});

/// Whether a reader needs `RunRecord::items`, which may be large.
enum class Items { kWithout, kWith };

/// A run as the store keeps it and the API shows it.
struct RunRecord {
  RunTicket ticket;
  JobState job;               ///< Without its items.
  std::string items = "[]";   ///< As JSON, since they are many and are only ever passed on.
  std::int64_t position = 0;  ///< In the store; later runs have higher ones.
  std::int64_t batch = 0;     ///< The same for the shards of one job.
  std::int64_t failures = 0;  ///< How many runs of the id in a row had failed once this one ended. For an id
                              ///< with a schedule, only that schedule's runs count.
};

}  // namespace dbsync::service::records
