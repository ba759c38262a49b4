#include "service/jobs/registry.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "service/records/shard_sum.h"
#include "service/store/lease_table.h"
#include "service/store/run_table.h"

namespace dbsync::service::jobs {
namespace {

using records::Items;
using records::RunRecord;
using store::Connection;
using RunPtr = Registry::RunPtr;

// The most current form of `stored`, which was read without its Items. `own` is this process's run of the id, or null.
RunPtr Complete(Connection& connection, RunRecord stored, const RunPtr& own, Items items) {
  if (stored.ticket.shard.count > 1) {
    const std::vector<RunRecord> batch = store::run_table::Batch(connection, stored, items);
    if (!batch.empty()) return std::make_shared<const RunRecord>(records::SumShards(batch));
  }
  // The store overrules this process only if it has failed the run for a lost lease.
  const bool is_own = own && own->ticket.run_id == stored.ticket.run_id;
  if (is_own && (!stored.job.end_time || stored.job.end_time == own->job.end_time)) return own;
  if (items == Items::kWith) stored = store::run_table::Find(connection, stored.ticket.run_id).value_or(stored);
  return std::make_shared<const RunRecord>(std::move(stored));
}

// Puts `runs`, which come oldest first, into the order of `Registry::List`.
std::vector<RunPtr> LiveThenRecent(std::vector<RunPtr> runs, std::int64_t recent) {
  const auto ended =
      std::stable_partition(runs.begin(), runs.end(), [](const RunPtr& run) { return !run->job.end_time; });
  std::stable_sort(ended, runs.end(),
                   [](const RunPtr& a, const RunPtr& b) { return a->job.end_time > b->job.end_time; });
  if (runs.end() - ended > recent) runs.erase(ended + recent, runs.end());
  return runs;
}

}  // namespace

std::shared_ptr<Run> Registry::Create(records::RunTicket ticket, Time now) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_id_.find(ticket.id); known != by_id_.end()) {
    if ((*known->second)->job().IsRunning()) return nullptr;
    Erase(known->second);
  }
  const auto has_ended = [](const std::shared_ptr<Run>& run) { return !run->job().IsRunning(); };
  if (static_cast<std::size_t>(std::ranges::count_if(runs_, has_ended)) >= kEndedRunsKept) {
    Erase(std::ranges::find_if(runs_, has_ended));
  }
  auto run = std::make_shared<Run>(std::move(ticket), now);
  by_id_.emplace(run->ticket().id, runs_.insert(runs_.end(), run));
  return run;
}

RunPtr Registry::Get(const std::string& id, Items items) const {
  const std::shared_ptr<Run> run = Find(id);
  RunPtr current = run ? run->Snapshot() : nullptr;
  if (store_ == nullptr || (current && !current->job.end_time)) return current;
  store_->database().Use([&](Connection& connection) {
    std::optional<RunRecord> stored = store::run_table::Current(connection, id);
    if (stored) current = Complete(connection, *std::move(stored), current, items);
  });
  return current;
}

RunPtr Registry::TryGet(const std::string& id, Items items) const {
  const std::shared_ptr<Run> run = Find(id);
  return run ? run->TrySnapshot(items == Items::kWith) : nullptr;
}

std::vector<RunPtr> Registry::List(std::int64_t recent, Items items) const {
  if (store_ == nullptr) return LiveThenRecent(Snapshots(), recent);
  std::map<std::string, RunPtr> own;
  for (const RunPtr& run : Snapshots()) own[run->ticket.id] = run;
  std::vector<RunPtr> jobs;
  store_->database().Use([&](Connection& connection) {
    std::set<std::string> listed;
    const auto add = [&](std::vector<RunRecord> runs) {
      for (RunRecord& run : runs) {
        const std::string id = run.ticket.id;
        if (listed.insert(id).second) jobs.push_back(Complete(connection, std::move(run), own[id], items));
      }
    };
    add(store::run_table::Live(connection));
    add(store::run_table::Latest(connection, recent));
  });
  return jobs;
}

std::vector<RunPtr> Registry::List(std::span<const std::string> ids, Items items) const {
  std::vector<RunPtr> jobs;
  for (const std::string& id : ids) jobs.push_back(Get(id, items));
  return jobs;
}

bool Registry::Cancel(const std::string& id) {
  if (const std::shared_ptr<Run> run = Find(id); run && run->job().IsRunning()) {
    run->Cancel();
    return true;
  }
  if (store_ == nullptr) return false;
  bool is_live = false;
  store_->Record([&](Connection& connection) { is_live = store::lease_table::Cancel(connection, id); });
  return is_live;
}

std::shared_ptr<Run> Registry::Find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto known = by_id_.find(id);
  return known == by_id_.end() ? nullptr : *known->second;
}

void Registry::Remove(const Run& run) {
  const std::lock_guard lock(mutex_);
  const auto known = by_id_.find(run.ticket().id);
  if (known != by_id_.end() && known->second->get() == &run) Erase(known->second);
}

std::vector<RunPtr> Registry::Snapshots() const {
  std::unique_lock lock(mutex_);
  const RunList runs = runs_;
  lock.unlock();  // A snapshot waits while its run's end is written to the store.
  std::vector<RunPtr> snapshots;
  for (const std::shared_ptr<Run>& run : runs) snapshots.push_back(run->Snapshot());
  return snapshots;
}

void Registry::Erase(RunList::iterator run) {
  by_id_.erase((*run)->ticket().id);
  runs_.erase(run);
}

}  // namespace dbsync::service::jobs
