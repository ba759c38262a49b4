#include "core/schedule.h"

#include <algorithm>

#include "core/error.h"
#include "core/schedule/timetable.h"

namespace dbsync {

void ValidateSchedule(const ScheduleSpec& spec) {
  if (spec.repeats && *spec.repeats < 1) throw Error(ErrorKind::kContract, "schedule.repeats: must be at least 1");
  if (!schedule::Timetable(spec, Time()).First()) {
    throw Error(ErrorKind::kContract, "schedule.cron: '" + spec.cron + "' names a date that never comes");
  }
}

std::vector<Time> NextTimesDue(const ScheduleSpec& spec, Time now, std::size_t count) {
  if (spec.repeats) count = std::min(count, static_cast<std::size_t>(*spec.repeats));
  const schedule::Timetable timetable(spec, now);
  std::vector<Time> times;
  for (auto due = timetable.First(); due && times.size() < count; due = timetable.After(*due)) times.push_back(*due);
  return times;
}

}  // namespace dbsync
