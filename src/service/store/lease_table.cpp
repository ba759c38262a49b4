#include "service/store/lease_table.h"

namespace dbsync::service::store::lease_table {
namespace {

LeaseState ReadState(SqlRows rows) {
  if (rows.empty()) return LeaseState::kLost;
  return rows.front().Flag() ? LeaseState::kCancelled : LeaseState::kHeld;
}

}  // namespace

bool Take(Connection& connection, const records::RunTicket& ticket, std::int64_t node,
          std::chrono::milliseconds length) {
  const bool sole = ticket.trigger != records::Trigger::kCommand;
  if (sole && !connection.Query("SELECT 1 FROM dbsync_leases WHERE id = $1", {ticket.id}).empty()) return false;
  // The unique index decides between nodes that have come this far together.
  return !connection
              .Query(
                  "INSERT INTO dbsync_leases (run_id, id, sole, node, expires) VALUES ($1, $2, $3, $4, {now} + $5)"
                  " ON CONFLICT DO NOTHING RETURNING 1",
                  {ticket.run_id, ticket.id, sole, node, length.count()})
              .empty();
}

LeaseState Renew(Connection& connection, const std::string& run_id, std::chrono::milliseconds length) {
  return ReadState(connection.Query("UPDATE dbsync_leases SET expires = {now} + $2 WHERE run_id = $1 RETURNING cancel",
                                    {run_id, length.count()}));
}

void MarkProgress(Connection& connection, const std::string& run_id) {
  connection.Query("UPDATE dbsync_leases SET progressed = {now} WHERE run_id = $1", {run_id});
}

std::set<std::string> Stalled(Connection& connection, std::chrono::milliseconds span) {
  std::set<std::string> ids;
  for (SqlRow& row : connection.Query("SELECT id FROM dbsync_leases WHERE progressed < {now} - $1", {span.count()})) {
    ids.insert(row.Text());
  }
  return ids;
}

LeaseState Fence(Connection& connection, const std::string& run_id, const std::string& receipt, bool pins) {
  return ReadState(
      connection.Query("UPDATE dbsync_leases SET receipt = $2, committing = $3 WHERE run_id = $1 RETURNING cancel",
                       {run_id, Blob{receipt}, pins}));
}

bool Release(Connection& connection, const std::string& run_id) {
  return !connection.Query("DELETE FROM dbsync_leases WHERE run_id = $1 RETURNING 1", {run_id}).empty();
}

bool Cancel(Connection& connection, const std::string& id) {
  return !connection.Query("UPDATE dbsync_leases SET cancel = 1 WHERE id = $1 RETURNING 1", {id}).empty();
}

std::vector<LostRun> LostRuns(Connection& connection, std::int64_t own_node, bool has_renewed) {
  std::vector<LostRun> lost;
  for (SqlRow& row : connection.Query(
           "SELECT run_id, node, CASE WHEN expires < {now} THEN 1 ELSE 0 END, committing, receipt FROM dbsync_leases"
           " WHERE expires < {now} OR (node <> $1 AND $2 = 1) {skip_locked}",
           {own_node, connection.dialect().is_local})) {
    std::string run_id = row.Text();
    const std::int64_t node = row.Number();
    const bool has_expired = row.Flag();
    const bool is_pinned = row.Flag();
    std::string receipt = row.Text();
    if (node == own_node && !has_renewed) continue;
    const bool is_gone = node != own_node && !connection.IsPresent(node);
    if (is_gone || (has_expired && !is_pinned))
      lost.push_back({std::move(run_id), is_pinned || !receipt.empty(), std::move(receipt)});
  }
  return lost;
}

}  // namespace dbsync::service::store::lease_table
