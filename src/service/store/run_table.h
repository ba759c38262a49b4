#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "service/records/run_record.h"
#include "service/store/connection.h"

/// The statements on dbsync_runs, which holds the live runs of all nodes and the history.
namespace dbsync::service::store::run_table {

/// Runs older than this are removed, except the latest of a schedule.
constexpr std::chrono::days kLongestHistory{90};

struct Retention {
  std::int64_t runs = 100;     ///< For each id.
  bool commands_only = false;  ///< A command does not know how many runs `serve` wants to keep.
};

constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();

/// Adds a run that has not ended. A shard joins the batch of the shards that started before it.
void Insert(Connection& connection, const records::RunRecord& run);

/// Writes a live run's progress. Does nothing if the run has ended.
void Report(Connection& connection, const records::RunRecord& run);

/// Writes a run's end, and makes it its id's latest.
void End(Connection& connection, const records::RunRecord& run);

/// The newest failed run among those that `latest.failures` counts, if the history still has it.
std::optional<records::RunRecord> LastFailure(Connection& connection, const records::RunRecord& latest);

/// Removes old runs after `run` has ended: those of its id beyond `retention`, and any beyond kLongestHistory.
void Prune(Connection& connection, const records::RunRecord& run, Retention retention);

std::optional<records::RunRecord> Find(Connection& connection, const std::string& run_id);

/// The runs of `id` for one due time, newest first.
std::vector<records::RunRecord> ForTimeDue(Connection& connection, const std::string& id, Time due);

/// The newest run of `id`, a live one before any that ended. This and the next two leave out the Items.
std::optional<records::RunRecord> Current(Connection& connection, const std::string& id);

/// The runs that have not ended, oldest first.
std::vector<records::RunRecord> Live(Connection& connection);

/// The last ended run of each id, newest first.
std::vector<records::RunRecord> Latest(Connection& connection, std::int64_t limit = kAll);

/// The ended runs of `id` below the position `before`, newest first.
std::vector<records::RunRecord> History(Connection& connection, const std::string& id, std::int64_t before,
                                        std::int64_t limit, records::Items items);

/// The shards in the batch of `shard`, oldest first.
std::vector<records::RunRecord> Batch(Connection& connection, const records::RunRecord& shard, records::Items items);

}  // namespace dbsync::service::store::run_table
