#include "service/schedules/owners.h"

#include <algorithm>

namespace dbsync::service::schedules {

void Owners::Register(const records::RunTicket& ticket, SyncOptions& options) {
  const bool is_request = !ticket.RunsSchedule();
  // A request must not pass for the schedule whose id it gives. No id has a slash.
  const bool shares_id =
      is_request && !store_.database().Query("SELECT 1 FROM dbsync_schedules WHERE id = $1", {ticket.id}).empty();
  options.owner = shares_id ? ticket.id + "/request" : ticket.id;
  options.is_active = [this](const std::string& owner) { return IsActive(owner); };
  const std::lock_guard lock(mutex_);
  std::erase(requested_, ticket.id);
  if (is_request && !shares_id) requested_.push_back(ticket.id);
  if (requested_.size() > kRequestsKept) requested_.pop_front();
}

bool Owners::IsActive(const std::string& owner) {
  if (const std::lock_guard lock(mutex_); std::ranges::find(requested_, owner) != requested_.end()) return true;
  return !store_.database()
              .Query("SELECT 1 FROM dbsync_schedules WHERE id = $1 UNION ALL SELECT 1 FROM dbsync_leases WHERE id = $1",
                     {owner})
              .empty();
}

}  // namespace dbsync::service::schedules
