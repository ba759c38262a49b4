#include "service/jobs/registry.h"

#include <algorithm>
#include <utility>

namespace dbsync {

std::shared_ptr<Run> Registry::Create(RunTicket ticket, Time now) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_id_.find(ticket.id); known != by_id_.end()) {
    if ((*known->second)->job().IsRunning()) return nullptr;
    Erase(known->second);
  }
  const auto has_ended = [](const std::shared_ptr<Run>& run) { return !run->job().IsRunning(); };
  if (static_cast<std::size_t>(std::count_if(runs_.begin(), runs_.end(), has_ended)) >= kEndedRunsKept) {
    Erase(std::find_if(runs_.begin(), runs_.end(), has_ended));
  }
  auto run = std::make_shared<Run>(std::move(ticket), now);
  by_id_.emplace(run->ticket().id, runs_.insert(runs_.end(), run));
  return run;
}

std::optional<JobState> Registry::Get(const std::string& id) const {
  const std::shared_ptr<Run> run = Find(id);
  return run ? std::optional(run->job().Update()) : std::nullopt;
}

std::vector<JobState> Registry::List() const {
  std::vector<JobState> jobs;
  for (const std::shared_ptr<Run>& run : Runs()) jobs.push_back(run->job().Update());
  return jobs;
}

std::vector<JobState> Registry::List(std::span<const std::string> ids) const {
  std::vector<JobState> jobs;
  for (const std::string& id : ids) {
    if (std::optional<JobState> job = Get(id)) jobs.push_back(*std::move(job));
  }
  return jobs;
}

std::shared_ptr<Run> Registry::Find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto known = by_id_.find(id);
  return known == by_id_.end() ? nullptr : *known->second;
}

std::vector<std::shared_ptr<Run>> Registry::Runs() const {
  const std::lock_guard lock(mutex_);
  return {runs_.begin(), runs_.end()};
}

void Registry::Remove(const Run& run) {
  const std::lock_guard lock(mutex_);
  const auto known = by_id_.find(run.ticket().id);
  if (known != by_id_.end() && known->second->get() == &run) Erase(known->second);
}

void Registry::Erase(RunList::iterator run) {
  by_id_.erase((*run)->ticket().id);
  runs_.erase(run);
}

}  // namespace dbsync
