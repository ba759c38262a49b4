// Any text is a schedule or a contract error, and a schedule's times due only ever go up.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>

#include "core/error.h"
#include "core/schedule.h"

namespace dbsync {
namespace {

void Try(const ScheduleSpec& spec) {
  const Time before_a_jump = FromUnixMillis(1'806'192'000'000);  // 2027-03-28, when Berlin's clocks go forward.
  try {
    ValidateSchedule(spec);
    const std::vector<Time> times = NextTimesDue(spec, before_a_jump, 5);
    if (times.empty() || std::adjacent_find(times.begin(), times.end(), std::greater_equal()) != times.end())
      std::abort();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kContract) std::abort();
  }
}

}  // namespace
}  // namespace dbsync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  dbsync::Try({.cron = text, .timezone = "Europe/Berlin"});
  dbsync::Try({.every = text, .timezone = "Europe/Berlin"});
  dbsync::Try({.once = text, .timezone = "Europe/Berlin"});
  return 0;
}
