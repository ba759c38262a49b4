#pragma once

#include <vector>

#include "service/records/run_record.h"

namespace dbsync::service::records {

/// One job out of the runs of a batch of shards, which come oldest first and are at least one. A shard that was run
/// again counts with its last run. The job is done when every shard is; while some have not started, it is queued.
RunRecord SumShards(const std::vector<RunRecord>& batch);

}  // namespace dbsync::service::records
