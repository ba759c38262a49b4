#include "core/time.h"

#include <cctz/time_zone.h>

namespace dbsync {

using std::chrono::milliseconds;

Time SystemNow() { return std::chrono::floor<milliseconds>(std::chrono::system_clock::now()); }

std::int64_t ToUnixMillis(Time time) { return std::chrono::floor<milliseconds>(time.time_since_epoch()).count(); }

Time FromUnixMillis(std::int64_t millis) { return Time(milliseconds(millis)); }

std::string FormatTime(Time time) { return cctz::format("%Y-%m-%dT%H:%M:%E3SZ", time, cctz::utc_time_zone()); }

}  // namespace dbsync
