#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/time.h"

namespace dbsync {

/// A contract's `schedule` as it was written. Exactly one of `cron`, `every` and `once` is set.
struct ScheduleSpec {
  std::string cron;
  std::string every;
  std::string once;
  std::string timezone = "UTC";  ///< An IANA name, or "localtime" for the machine's zone.
  std::string start;
  std::optional<std::int64_t> repeats;
  int priority = 5;
  bool active = true;

  bool operator==(const ScheduleSpec&) const = default;
};

/// Throws a contract error that names the field, if `spec` has no meaning.
void ValidateSchedule(const ScheduleSpec& spec);

/// The first `count` times due, or fewer, of a schedule that is put in place at `now`. It ignores `active`.
std::vector<Time> NextTimesDue(const ScheduleSpec& spec, Time now, std::size_t count);

}  // namespace dbsync
