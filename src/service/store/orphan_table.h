#pragma once

#include <string>

#include "service/records/run_record.h"
#include "service/store/connection.h"
#include "transfer/sync.h"

/// The statements on dbsync_orphans, which holds the runs whose node was lost, until a later run of their id is done.
namespace dbsync::service::store::orphan_table {

/// Adds a run that has ended; `receipt` is empty unless it had passed the fencing check. Prunes old rows.
void Add(Connection& connection, const records::RunRecord& run, const std::string& receipt);

/// The lost runs of the ticket's id, and the last receipt for the ticket's own due time.
Takeover For(Connection& connection, const records::RunTicket& ticket);

void Clear(Connection& connection, const std::string& id);

}  // namespace dbsync::service::store::orphan_table
