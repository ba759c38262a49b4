#include "service/jobs/run.h"

#include <utility>

#include "service/records/job_json.h"

namespace dbsync::service::jobs {

using records::RunRecord;

Run::Run(records::RunTicket ticket, Time now) : ticket_(std::move(ticket)), job_(ticket_.id, ticket_.run_id, now) {}

void Run::Stop(Failure reason) {
  {
    const std::lock_guard lock(stop_mutex_);
    if (!stop_reason_) stop_reason_ = std::move(reason);
  }
  stop_.request_stop();
}

std::optional<Run::Failure> Run::StopReason() const {
  const std::lock_guard lock(stop_mutex_);
  return stop_reason_;
}

std::shared_ptr<const RunRecord> Run::Snapshot() {
  const std::lock_guard lock(snapshot_mutex_);
  if (IsStale()) Refresh();
  return snapshot_;
}

std::shared_ptr<const RunRecord> Run::TrySnapshot(bool with_items) {
  constexpr std::size_t kQuickBytes = 64 << 10;
  const std::unique_lock lock(snapshot_mutex_, std::try_to_lock);
  if (!lock || !snapshot_) return nullptr;
  const bool is_large = snapshot_->items.size() > kQuickBytes;
  if (is_large && (with_items || IsStale())) return nullptr;
  if (IsStale()) Refresh();
  return snapshot_->job.end_time ? nullptr : snapshot_;
}

void Run::End(Time now, const std::function<void(const RunRecord&)>& record) {
  const std::lock_guard lock(snapshot_mutex_);
  job_.Done(now);
  Refresh();
  record(*snapshot_);
}

bool Run::IsStale() const {
  return !snapshot_ || (job_.Revision() != snapshot_revision_ && std::chrono::steady_clock::now() >= fresh_until_);
}

void Run::Refresh() {
  constexpr std::chrono::microseconds kDelayPerItem(20);  // About 50 times what an Item takes to write.
  snapshot_revision_ = job_.Revision();
  JobState state = job_.Update();
  const std::vector<Transferable> items = std::exchange(state.items, {});
  snapshot_ = std::make_shared<const RunRecord>(RunRecord{ticket_, std::move(state), records::ItemsJson(items)});
  fresh_until_ = std::chrono::steady_clock::now() + kDelayPerItem * items.size();
}

}  // namespace dbsync::service::jobs
