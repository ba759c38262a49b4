#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/records/run_record.h"
#include "service/records/schedulable.h"
#include "service/store/store.h"

namespace dbsync::service::schedules {

/// How a schedule is doing. The first that applies counts.
enum class Health { kStuck, kLate, kRunning, kPaused, kFailing, kFinished, kScheduled };

std::string_view ToString(Health health);

struct ScheduleReport {
  records::Schedulable schedule;
  Health health = Health::kScheduled;
  std::chrono::milliseconds late_by{0};        ///< Zero unless a due time has passed with no run.
  std::optional<records::RunRecord> last_run;  ///< The last that ended.
};

/// All schedules and runs in the store, for the status route, the list of schedules and the metrics. Runs lack Items.
struct HealthOverview {
  /// A due time that has not started after this long is late.
  static constexpr std::chrono::seconds kLateAfter{2};
  /// A run that has made no progress for this long, or that is past its `sla`, is stuck.
  static constexpr std::chrono::minutes kStuckAfter{5};

  std::vector<ScheduleReport> schedules;           ///< By id.
  std::map<std::string, records::RunRecord> live;  ///< By id.
  std::map<std::string, records::RunRecord>
      latest;  ///< The last run that ended, by id; for a failing schedule, its own.
  std::int64_t pending_hooks = 0;
};

/// With `only_id`, it covers that schedule and nothing else.
HealthOverview ReadHealth(store::Store& store, const std::optional<std::string>& only_id = std::nullopt);

}  // namespace dbsync::service::schedules
