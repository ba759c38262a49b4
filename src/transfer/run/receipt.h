#pragma once

#include <string>

#include "core/job.h"
#include "transfer/write/target.h"

// A transaction is atomic, so a few of the rows that it wrote tell whether it committed. A receipt has their digests,
// the tables that the commit creates, and the job's counts. It has no value of any row but a partition's name.

namespace dbsync::run {

/// Reads inside the transaction that has written the tables. `is_kept` says that it will outlive the process.
std::string WriteReceipt(std::span<const write::Target> tables, Job& job, bool is_kept);

/// True if the destination is as the receipt's commit would have left it; the job then gets that run's Items.
/// Where another writer has since changed those rows, or the contract has changed, the answer is no.
/// It reads the tables in question in full, and needs the destination's lock.
bool RedeemReceipt(const std::string& receipt, std::span<const write::Target> tables, Job& job);

}  // namespace dbsync::run
