#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace dbsync {

/// Reads "90s", "1.5h" or "1h30m"; the units are ms, s, m, h, d and w. The result is from 1 ms to 100 years.
/// Throws a contract error otherwise.
std::chrono::milliseconds ParseDuration(std::string_view text);

/// For people: "250ms", "4.2s", "3m5s", "2d7h".
std::string FormatDuration(std::chrono::milliseconds duration);

}  // namespace dbsync
