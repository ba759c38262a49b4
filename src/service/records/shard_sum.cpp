#include "service/records/shard_sum.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>

namespace dbsync::service::records {

RunRecord SumShards(const std::vector<RunRecord>& batch) {
  std::map<int, const RunRecord*> shards;
  for (const RunRecord& run : batch) shards[run.ticket.shard.index] = &run;
  const int count = batch.front().ticket.shard.count;

  RunRecord sum = {.ticket = batch.front().ticket};
  sum.ticket.shard = {};
  JobState& job = sum.job;
  job = {.id = sum.ticket.id, .run_id = sum.ticket.run_id, .chunked = true, .start_time = batch.front().job.start_time};
  std::vector<std::string_view> items;
  bool is_live = false;
  std::optional<Status> failure;
  Time last_end;
  for (const auto& [index, shard] : shards) {
    const JobState& part = shard->job;
    job.progress.counts += part.progress.counts;
    job.progress.pct += part.progress.pct / count;
    if (shard->items.size() > 2) items.push_back(std::string_view(shard->items).substr(1, shard->items.size() - 2));
    is_live |= !part.end_time;
    last_end = std::max(last_end, part.end_time.value_or(Time()));
    if (part.end_time && part.status != Status::kDone && failure != Status::kError) {
      failure = part.status;
      job.error = fmt::format("shard {}/{}: {}", index, count, part.error);
    }
  }
  sum.items = fmt::format("[{}]", fmt::join(items, ","));
  job.notices.push_back(fmt::format("{} of {} shards have started", shards.size(), count));

  const bool has_ended = !is_live && (failure || std::ssize(shards) == count);
  job.status = has_ended ? failure.value_or(Status::kDone) : is_live ? Status::kRunning : Status::kQueued;
  if (has_ended) job.end_time = last_end;
  job.progress.pct = job.status == Status::kDone ? 100 : std::min(job.progress.pct, 99.9);
  return sum;
}

}  // namespace dbsync::service::records
