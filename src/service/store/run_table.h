#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/run_record.h"
#include "service/store/connection.h"

/// The statements on dbsync_runs, which holds the live runs of all nodes and the history.
namespace dbsync::run_table {

/// Runs older than this are removed, except the latest of a schedule.
constexpr std::chrono::days kLongestHistory{90};

enum class Items { kWithout, kWith };

/// Adds a run that has not ended. A shard joins the batch of the shards that started before it.
void Insert(Connection& connection, const RunRecord& run);

/// Writes a live run's progress. Does nothing if the run has ended.
void Report(Connection& connection, const RunRecord& run);

/// Writes a run's end, makes it its id's latest, and keeps `history` runs of that id.
void End(Connection& connection, const RunRecord& run, std::int64_t history);

std::optional<RunRecord> Find(Connection& connection, const std::string& run_id);

/// The runs of `id` for one time due, newest first.
std::vector<RunRecord> ForTimeDue(Connection& connection, const std::string& id, Time due);

/// The newest run of `id`, a live one before any that ended.
std::optional<RunRecord> Current(Connection& connection, const std::string& id, Items items);

/// The runs that have not ended, oldest first.
std::vector<RunRecord> Live(Connection& connection, Items items);

/// The last ended run of each id, newest first.
std::vector<RunRecord> Latest(Connection& connection, std::int64_t limit, Items items);

/// The ended runs of `id` below the position `before`, newest first.
std::vector<RunRecord> History(Connection& connection, const std::string& id, std::int64_t before, std::int64_t limit,
                               Items items);

/// The shards in the batch of `shard`, oldest first.
std::vector<RunRecord> Batch(Connection& connection, const RunRecord& shard, Items items);

}  // namespace dbsync::run_table
