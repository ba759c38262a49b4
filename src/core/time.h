#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace dbsync {

using Time = std::chrono::system_clock::time_point;

/// Tells the time of day. It may jump either way. Any thread may call it.
using Clock = std::function<Time()>;

/// The machine's clock, to the millisecond, which is what the store and the API keep.
Time SystemNow();

std::int64_t ToUnixMillis(Time time);
Time FromUnixMillis(std::int64_t millis);

/// As "2027-01-01T10:00:00.000Z".
std::string FormatTime(Time time);

}  // namespace dbsync
