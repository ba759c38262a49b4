#include "service/store/orphan_table.h"

#include <utility>

#include "service/store/run_table.h"

namespace dbsync::service::store::orphan_table {

void Add(Connection& connection, const records::RunRecord& run, const std::string& receipt) {
  const records::RunTicket& ticket = run.ticket;
  connection.Query(
      "DELETE FROM dbsync_orphans WHERE position IN (SELECT position FROM dbsync_orphans WHERE lost < $1 "
      "{skip_locked})",
      {*run.job.end_time - run_table::kLongestHistory});
  connection.Query("INSERT INTO dbsync_orphans (run_id, id, due, lost, receipt) VALUES ($1, $2, $3, $4, $5)",
                   {ticket.run_id, ticket.id, ticket.due, run.job.end_time, Blob{receipt}});
}

Takeover For(Connection& connection, const records::RunTicket& ticket) {
  Takeover takeover;
  for (SqlRow& row : connection.Query("SELECT run_id, due, receipt FROM dbsync_orphans WHERE id = $1 ORDER BY position",
                                      {ticket.id})) {
    takeover.lost_runs.push_back(row.Text());
    const bool is_same_time = row.Number() == ToUnixMillis(ticket.due) && ticket.trigger == records::Trigger::kSchedule;
    if (std::string receipt = row.Text(); is_same_time && !receipt.empty()) takeover.receipt = std::move(receipt);
  }
  return takeover;
}

void Clear(Connection& connection, const std::string& id) {
  connection.Query("DELETE FROM dbsync_orphans WHERE id = $1", {id});
}

}  // namespace dbsync::service::store::orphan_table
