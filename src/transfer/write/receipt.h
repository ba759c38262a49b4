#pragma once

#include <deque>
#include <string>

#include "transfer/capture/table_run.h"

// A transaction is atomic, so a few of the rows that it wrote tell whether it committed. A receipt has their digests,
// the tables that the commit creates, and the job's counts. It has no value of any row but a partition's name.

namespace dbsync {

/// Call it between the writes and the commit.
std::string WriteReceipt(const std::deque<TableRun>& tables, const RunContext& context);

/// True if the destination is as the receipt's commit would have left it; the job then gets that run's Items.
/// Where another writer has since changed those rows, or the contract has changed, the answer is no.
/// It reads the tables in question in full, and needs the destination's lock.
bool RedeemReceipt(const std::string& receipt, const std::deque<TableRun>& tables, const RunContext& context);

}  // namespace dbsync
