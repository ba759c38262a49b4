#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <variant>

#include "core/schedule.h"
#include "core/schedule/cron.h"
#include "core/time.h"

namespace dbsync::schedule {

/// The times at which a schedule is due, with no regard to `repeats` and `active`. They end with the year 2199.
class Timetable {
 public:
  /// `created` is when the schedule was put in place; without `start`, `every` counts from then.
  /// Throws a contract error that names the field.
  Timetable(const ScheduleSpec& spec, Time created);

  /// The first due time at or after `created`. A `once` that has passed is still due.
  std::optional<Time> First() const;

  /// The first due time that is later than `time`.
  std::optional<Time> After(Time time) const;

  /// Days and months follow the zone's calendar, so that a daily run keeps its time of day. One member is not zero.
  struct Period {
    std::chrono::milliseconds length{0};
    std::int64_t days = 0;
    std::int64_t months = 0;
  };

 private:
  std::optional<Time> AfterFixedTime(const Cron& cron, Time time) const;
  std::optional<Time> AfterWildcard(const Cron& cron, Time time) const;
  std::optional<Time> AfterPeriod(const Period& period, Time time) const;

  cctz::time_zone zone_;
  Time created_;
  std::optional<Time> start_;
  std::variant<Time, Cron, Period> rule_;
};

}  // namespace dbsync::schedule
