#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace dbsync {

using Time = std::chrono::system_clock::time_point;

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

}  // namespace dbsync
