#include "core/job.h"

#include <algorithm>
#include <utility>

namespace dbsync {

std::string_view ToString(Status status) {
  switch (status) {
    case Status::kQueued:
      return "queued";
    case Status::kRunning:
      return "running";
    case Status::kDone:
      return "done";
    case Status::kError:
      return "error";
    case Status::kCancelled:
      break;
  }
  return "cancelled";
}

Counts& Counts::operator+=(const Counts& other) {
  source += other.source;
  dest += other.dest;
  inserted += other.inserted;
  updated += other.updated;
  deleted += other.deleted;
  return *this;
}

Job::Job(std::string id, std::string run_id, Time now)
    : state_{.id = std::move(id), .run_id = std::move(run_id), .start_time = now} {}

void Job::Start(Time now) {
  const std::lock_guard lock(mutex_);
  state_.status = Status::kRunning;
  state_.start_time = now;
  ++revision_;
}

std::size_t Job::Add(Transferable item) {
  const std::lock_guard lock(mutex_);
  if (!state_.chunked) {
    const auto place = std::lower_bound(tables_.begin(), tables_.end(), item.table);
    state_.chunked = place != tables_.end() && *place == item.table;
    tables_.insert(place, item.table);
  }
  items_.push_back(std::move(item));
  ++revision_;
  return items_.size() - 1;
}

void Job::Report(std::size_t item, const Counts& delta, Status status) {
  const std::lock_guard lock(mutex_);
  items_.at(item).counts += delta;
  items_[item].status = status;
  ++revision_;
}

void Job::Advance(double share) {
  constexpr double kAlmostDone = 99.9;
  const std::lock_guard lock(mutex_);
  state_.progress.pct = std::max(state_.progress.pct, std::min(100 * share, kAlmostDone));
  ++revision_;
}

void Job::Notice(std::string text) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(state_.notices, text) != state_.notices.end()) return;
  state_.notices.push_back(std::move(text));
  ++revision_;
}

void Job::Restart() {
  const std::lock_guard lock(mutex_);
  items_.clear();
  tables_.clear();
  state_.chunked = false;
  ++revision_;
}

JobState Job::Update() {
  const std::lock_guard lock(mutex_);
  Sum();
  JobState copy = state_;
  copy.items = items_;
  return copy;
}

JobState Job::Summary() {
  const std::lock_guard lock(mutex_);
  Sum();
  return state_;
}

void Job::Fail(Status status, std::string error) {
  const std::lock_guard lock(mutex_);
  if (failure_ || state_.end_time) return;
  failure_ = status;
  state_.error = std::move(error);
  ++revision_;
}

void Job::Done(Time now) {
  const std::lock_guard lock(mutex_);
  if (state_.end_time) return;
  state_.end_time = now;
  state_.status = failure_.value_or(Status::kDone);
  if (!failure_) state_.progress.pct = 100;
  for (Transferable& item : items_) {
    if (item.status != Status::kDone) item.status = state_.status;
  }
  ++revision_;
}

bool Job::IsRunning() const {
  const std::lock_guard lock(mutex_);
  return !state_.end_time;
}

std::uint64_t Job::Revision() const {
  const std::lock_guard lock(mutex_);
  return revision_;
}

void Job::Sum() {
  state_.progress.counts = {};
  for (const Transferable& item : items_) state_.progress.counts += item.counts;
}

}  // namespace dbsync
