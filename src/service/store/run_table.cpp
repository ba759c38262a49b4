#include "service/store/run_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace dbsync::service::store::run_table {
namespace {

using records::Items;
using records::RunRecord;

constexpr char kNoticeEnd = '\0';

Status ParseStatus(std::string_view text) {
  for (const Status status : {Status::kQueued, Status::kRunning, Status::kDone, Status::kCancelled}) {
    if (ToString(status) == text) return status;
  }
  return Status::kError;
}

std::vector<std::string> SplitNotices(const std::string& text) {
  std::vector<std::string> notices;
  std::istringstream stream(text);
  for (std::string notice; std::getline(stream, notice, kNoticeEnd);) notices.push_back(notice);
  return notices;
}

RunRecord Read(SqlRow& row) {
  RunRecord run{.position = row.Number(), .batch = row.Number(), .failures = row.Number()};
  run.ticket = {.id = row.Text(),
                .run_id = row.Text(),
                .trigger = static_cast<records::Trigger>(row.Number()),
                .due = row.Timestamp(),
                .shard = {static_cast<int>(row.Number()), static_cast<int>(row.Number())},
                .node = row.Text()};
  run.job = {.id = run.ticket.id,
             .run_id = run.ticket.run_id,
             .status = ParseStatus(row.Text()),
             .error = row.Text(),
             .chunked = row.Flag(),
             .start_time = row.Timestamp(),
             .end_time = row.MaybeTime(),
             .progress = {static_cast<double>(row.Number()) / 100,
                          {row.Number(), row.Number(), row.Number(), row.Number(), row.Number()}},
             .notices = SplitNotices(row.Text())};
  run.items = row.Text();
  return run;
}

std::vector<RunRecord> Select(Connection& connection, Items items, std::string_view where,
                              const SqlArguments& arguments) {
  const std::string sql = fmt::format(
      "SELECT position, batch, failures, id, run_id, cause, due, shard_index, shard_count, node, status, error,"
      " chunked, start_time, end_time, pct_hundredths, source_count, dest_count, inserted, updated, deleted, notices,"
      " {} FROM dbsync_runs WHERE {}",
      items == Items::kWith ? "coalesce(items, '[]')" : "'[]'", where);
  std::vector<RunRecord> runs;
  for (SqlRow& row : connection.Query(sql, arguments)) runs.push_back(Read(row));
  return runs;
}

std::optional<RunRecord> FirstOf(std::vector<RunRecord> runs) {
  return runs.empty() ? std::nullopt : std::optional(std::move(runs.front()));
}

void Write(Connection& connection, const RunRecord& run, std::string_view condition) {
  const JobState& job = run.job;
  const Counts& counts = job.progress.counts;
  std::string notices;
  for (const std::string& notice : job.notices) notices += notice + kNoticeEnd;
  connection.Query(
      fmt::format("UPDATE dbsync_runs SET status = $2, error = $3, chunked = $4, start_time = $5, end_time = $6,"
                  " pct_hundredths = $7, source_count = $8, dest_count = $9, inserted = $10, updated = $11,"
                  " deleted = $12, notices = $13, items = $14 WHERE run_id = $1 {}",
                  condition),
      {job.run_id, ToString(job.status), Blob{job.error}, job.chunked, job.start_time, job.end_time,
       std::llround(job.progress.pct * 100), counts.source, counts.dest, counts.inserted, counts.updated,
       counts.deleted, Blob{notices}, run.items});
}

// Shards do not talk to each other, so the store groups them: a shard joins the newest batch while that is still
// going on and lacks it, or has only failed runs of it. Shards that start at the same moment decide alike.
std::int64_t ChooseBatch(Connection& connection, const RunRecord& run) {
  constexpr std::chrono::hours kLongestGap(1);
  const records::RunTicket& ticket = run.ticket;
  if (ticket.shard.count == 1) return 0;
  const auto newest =
      FirstOf(Select(connection, Items::kWithout, "id = $1 AND shard_count = $2 ORDER BY batch DESC LIMIT 1",
                     {ticket.id, ticket.shard.count}));
  if (!newest) return 1;
  bool is_going_on = false;
  for (const RunRecord& other : Batch(connection, *newest, Items::kWithout)) {
    const bool has_failed = other.job.end_time && other.job.status != Status::kDone;
    if (other.ticket.shard.index == ticket.shard.index && !has_failed) return newest->batch + 1;
    is_going_on |= other.job.end_time.value_or(ticket.due) > ticket.due - kLongestGap;
  }
  return is_going_on ? newest->batch : newest->batch + 1;
}

}  // namespace

void Insert(Connection& connection, const RunRecord& run) {
  const records::RunTicket& ticket = run.ticket;
  connection.Query(
      "INSERT INTO dbsync_runs (run_id, id, cause, due, shard_index, shard_count, batch, node, status, start_time)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
      {ticket.run_id, ticket.id, static_cast<int>(ticket.trigger), ticket.due, ticket.shard.index, ticket.shard.count,
       ChooseBatch(connection, run), ticket.node, ToString(run.job.status), run.job.start_time});
}

void Report(Connection& connection, const RunRecord& run) { Write(connection, run, "AND end_time IS NULL"); }

void End(Connection& connection, const RunRecord& run) {
  Write(connection, run, "");
  std::int64_t failures = 0;
  for (SqlRow& before : connection.Query(
           "UPDATE dbsync_runs SET latest = 0 WHERE id = $1 AND latest = 1 RETURNING failures", {run.ticket.id})) {
    failures = before.Number();
  }
  connection.Query(
      "UPDATE dbsync_runs SET latest = 1, failures = CASE WHEN $3 = 0 AND EXISTS"
      " (SELECT 1 FROM dbsync_schedules s WHERE s.id = dbsync_runs.id) THEN CAST($4 AS BIGINT) ELSE $2 END"
      " WHERE run_id = $1",
      {run.ticket.run_id, run.job.status == Status::kError ? failures + 1 : 0, run.ticket.RunsSchedule(), failures});
}

std::optional<RunRecord> LastFailure(Connection& connection, const RunRecord& latest) {
  return FirstOf(Select(connection, Items::kWithout,
                        "id = $1 AND status = 'error' AND failures = $2 ORDER BY position DESC LIMIT 1",
                        {latest.ticket.id, latest.failures}));
}

void Prune(Connection& connection, const RunRecord& run, Retention retention) {
  constexpr std::int64_t kRunsWithAllItems = 10;
  constexpr std::int64_t kLongestOldItems = 16 << 10;
  constexpr std::string_view kPositionAfter =
      "(SELECT position FROM dbsync_runs WHERE id = $1 ORDER BY position DESC LIMIT 1 OFFSET $2)";
  const std::string& id = run.ticket.id;
  const std::int64_t shards = run.ticket.shard.count;
  connection.Query(
      fmt::format("DELETE FROM dbsync_runs WHERE id = $1 AND end_time IS NOT NULL AND latest = 0 AND position <= {}"
                  " AND ($3 = 0 OR cause = $4)",
                  kPositionAfter),
      {id, std::max(retention.runs, shards), retention.commands_only, static_cast<int>(records::Trigger::kCommand)});
  connection.Query(
      fmt::format("UPDATE dbsync_runs SET items = NULL WHERE position = {} AND length(items) > $3", kPositionAfter),
      {id, std::max(kRunsWithAllItems, shards), kLongestOldItems});
  connection.Query(
      "DELETE FROM dbsync_runs WHERE position IN (SELECT position FROM dbsync_runs r WHERE end_time < $1"
      " AND (latest = 0 OR NOT EXISTS (SELECT 1 FROM dbsync_schedules s WHERE s.id = r.id)) LIMIT 100 {skip_locked})",
      {*run.job.end_time - kLongestHistory});
}

std::optional<RunRecord> Find(Connection& connection, const std::string& run_id) {
  return FirstOf(Select(connection, Items::kWith, "run_id = $1", {run_id}));
}

std::vector<RunRecord> ForTimeDue(Connection& connection, const std::string& id, Time due) {
  return Select(connection, Items::kWith, "id = $1 AND due = $2 ORDER BY position DESC", {id, due});
}

std::optional<RunRecord> Current(Connection& connection, const std::string& id) {
  return FirstOf(Select(connection, Items::kWithout,
                        "run_id = coalesce((SELECT max(run_id) FROM dbsync_leases WHERE id = $1),"
                        " (SELECT max(run_id) FROM dbsync_runs WHERE id = $1 AND latest = 1))",
                        {id}));
}

std::vector<RunRecord> Live(Connection& connection) {
  return Select(connection, Items::kWithout, "run_id IN (SELECT run_id FROM dbsync_leases) ORDER BY position", {});
}

std::vector<RunRecord> Latest(Connection& connection, std::int64_t limit) {
  // "+ 0" keeps the planner from walking the whole history by its index on end_time.
  return Select(connection, Items::kWithout, "latest = 1 ORDER BY end_time + 0 DESC, position DESC LIMIT $1", {limit});
}

std::vector<RunRecord> History(Connection& connection, const std::string& id, std::int64_t before, std::int64_t limit,
                               Items items) {
  return Select(connection, items, "id = $1 AND position < $2 AND end_time IS NOT NULL ORDER BY position DESC LIMIT $3",
                {id, before, limit});
}

std::vector<RunRecord> Batch(Connection& connection, const RunRecord& shard, Items items) {
  return Select(connection, items, "id = $1 AND shard_count = $2 AND batch = $3 ORDER BY position",
                {shard.ticket.id, shard.ticket.shard.count, shard.batch});
}

}  // namespace dbsync::service::store::run_table
