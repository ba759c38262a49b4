#include "service/store/hook_table.h"

#include "service/records/job_json.h"
#include "service/store/run_table.h"

namespace dbsync::service::store::hook_table {
namespace {

using records::RunJson;

// The job as it is when its deadline passes. A run that never started has no run id.
std::string SlaBody(Connection& connection, const Call& call) {
  const std::vector<records::RunRecord> runs = run_table::ForTimeDue(connection, call.id, call.due);
  if (!runs.empty()) return RunJson(runs.front());
  return RunJson({.ticket = {.id = call.id, .trigger = records::Trigger::kSchedule, .due = call.due},
                  .job = {.id = call.id, .start_time = call.due}});
}

}  // namespace

void Arm(Connection& connection, const records::RunTicket& ticket, std::string_view event, const std::string& url) {
  connection.Query("INSERT INTO dbsync_hooks (id, due, run_id, event, url) VALUES ($1, $2, $3, $4, $5)",
                   {ticket.id, ticket.due, ticket.run_id, event, Blob{url}});
}

void ArmSla(Connection& connection, const std::string& id, Time due, Time deadline, const std::string& url) {
  connection.Query("INSERT INTO dbsync_hooks (id, due, run_id, event, call_at, url) VALUES ($1, $2, '', $3, $4, $5)",
                   {id, due, kOnSla, deadline, Blob{url}});
}

void DisarmSla(Connection& connection, const std::string& id, Time due, Time now) {
  connection.Query(
      "DELETE FROM dbsync_hooks WHERE id = $1 AND due = $2 AND event = $3 AND attempts = 0 AND call_at > $4",
      {id, due, kOnSla, now});
}

void Fire(Connection& connection, const records::RunRecord& run) {
  const records::RunTicket& ticket = run.ticket;
  if (connection.Query("SELECT 1 FROM dbsync_hooks WHERE id = $1 LIMIT 1", {ticket.id}).empty()) return;
  const bool is_done = run.job.status == Status::kDone;
  connection.Query("UPDATE dbsync_hooks SET call_at = $4, body = $5 WHERE id = $1 AND run_id = $2 AND event = $3",
                   {ticket.id, ticket.run_id, is_done ? kOnSuccess : kOnFailure, run.job.end_time, RunJson(run)});
  connection.Query("DELETE FROM dbsync_hooks WHERE id = $1 AND run_id = $2 AND call_at IS NULL",
                   {ticket.id, ticket.run_id});
  if (!is_done) return;
  connection.Query(
      "DELETE FROM dbsync_hooks WHERE id = $1 AND due <= $2 AND event = $3 AND attempts = 0 AND call_at >= $4",
      {ticket.id, ticket.due, kOnSla, run.job.end_time});
}

bool IsAnyDue(Connection& connection, Time now) {
  return !connection.Query("SELECT 1 FROM dbsync_hooks WHERE call_at <= $1 LIMIT 1", {now}).empty();
}

std::vector<Call> Take(Connection& connection, Time now, Time retry_at, std::int64_t limit) {
  std::vector<Call> calls;
  // First attempts go first, so that a receiver that is down does not hold up the others.
  for (SqlRow& row : connection.Query("SELECT position, id, due, event, attempts + 1, url, body FROM dbsync_hooks"
                                      " WHERE call_at <= $1 ORDER BY attempts, call_at LIMIT $2 {skip_locked}",
                                      {now, limit})) {
    Call call = {row.Number(), row.Text(), row.Timestamp(), row.Text(), row.Number(), row.Text(), row.Text()};
    if (call.body.empty()) call.body = SlaBody(connection, call);
    connection.Query("UPDATE dbsync_hooks SET call_at = $2, attempts = $3, body = $4 WHERE position = $1",
                     {call.position, retry_at, call.attempts, call.body});
    calls.push_back(std::move(call));
  }
  return calls;
}

void Finish(Connection& connection, const Call& call, std::optional<Time> retry_at) {
  if (retry_at) {
    connection.Query("UPDATE dbsync_hooks SET call_at = $2 WHERE position = $1", {call.position, retry_at});
  } else {
    connection.Query("DELETE FROM dbsync_hooks WHERE position = $1", {call.position});
  }
}

std::int64_t CountPending(Connection& connection) {
  return connection.Query("SELECT count(*) FROM dbsync_hooks WHERE attempts > 0").at(0).Number();
}

}  // namespace dbsync::service::store::hook_table
