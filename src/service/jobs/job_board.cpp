#include "service/jobs/job_board.h"

#include <map>
#include <set>
#include <utility>

#include "service/records/shard_sum.h"
#include "service/store/lease_table.h"

namespace dbsync {
namespace {

using RunPtr = JobBoard::RunPtr;
using Items = JobBoard::Items;

// The best account of `stored`, which was read without its Items.
RunPtr Complete(Connection& connection, RunRecord stored, const RunPtr& own, Items items) {
  if (stored.ticket.shard.count > 1) {
    const std::vector<RunRecord> batch = run_table::Batch(connection, stored, items);
    if (!batch.empty()) return std::make_shared<const RunRecord>(SumShards(batch));
  }
  // The store overrules this process only if it has failed the run for a lost lease.
  const bool is_own = own && own->ticket.run_id == stored.ticket.run_id;
  if (is_own && (!stored.job.end_time || stored.job.end_time == own->job.end_time)) return own;
  if (items == Items::kWith) stored = run_table::Find(connection, stored.ticket.run_id).value_or(stored);
  return std::make_shared<const RunRecord>(std::move(stored));
}

}  // namespace

RunPtr JobBoard::Current(const std::string& id, Items items) const {
  const std::shared_ptr<Run> run = registry_.Find(id);
  RunPtr current = run ? run->Snapshot() : nullptr;
  if (current && !current->job.end_time) return current;
  store_.database().Use([&](Connection& connection) {
    std::optional<RunRecord> stored = run_table::Current(connection, id);
    if (stored) current = Complete(connection, *std::move(stored), current, items);
  });
  return current;
}

std::vector<RunPtr> JobBoard::List(std::int64_t recent, Items items) const {
  std::map<std::string, RunPtr> own;
  for (const std::shared_ptr<Run>& run : registry_.Runs()) own[run->ticket().id] = run->Snapshot();
  std::vector<RunPtr> jobs;
  store_.database().Use([&](Connection& connection) {
    std::set<std::string> listed;
    const auto add = [&](std::vector<RunRecord> runs) {
      for (RunRecord& run : runs) {
        const std::string id = run.ticket.id;
        if (listed.insert(id).second) jobs.push_back(Complete(connection, std::move(run), own[id], items));
      }
    };
    add(run_table::Live(connection));
    add(run_table::Latest(connection, recent));
  });
  return jobs;
}

bool JobBoard::Cancel(const std::string& id) const {
  if (const std::shared_ptr<Run> run = registry_.Find(id); run && run->job().IsRunning()) {
    run->Cancel();
    return true;
  }
  bool is_live = false;
  store_.Record([&](Connection& connection) { is_live = lease_table::Cancel(connection, id); });
  return is_live;
}

}  // namespace dbsync
