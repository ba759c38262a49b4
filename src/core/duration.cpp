#include "core/duration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "core/error.h"

namespace dbsync {
namespace {

using std::chrono::milliseconds;

struct Unit {
  std::string_view name;
  milliseconds length;
};

// "ms" stands before "m", which is its prefix.
constexpr std::array<Unit, 6> kUnits = {{{"ms", milliseconds(1)},
                                         {"s", std::chrono::seconds(1)},
                                         {"m", std::chrono::minutes(1)},
                                         {"h", std::chrono::hours(1)},
                                         {"d", std::chrono::days(1)},
                                         {"w", std::chrono::weeks(1)}}};
constexpr milliseconds kLongest = std::chrono::years(100);

std::string_view SkipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

Error NotADuration(std::string_view text) {
  return {ErrorKind::kContract, fmt::format("'{:.60}' is not a duration", text),
          "Write a number and a unit (ms, s, m, h, d or w), such as 90s or 1h30m."};
}

}  // namespace

milliseconds ParseDuration(std::string_view text) {
  double total = 0;
  std::string_view rest = SkipBlanks(text);
  do {
    double amount = 0;
    const auto number = std::from_chars(rest.data(), rest.data() + rest.size(), amount, std::chars_format::fixed);
    if (number.ec != std::errc() || !std::isfinite(amount) || amount < 0) throw NotADuration(text);
    rest = SkipBlanks(rest.substr(number.ptr - rest.data()));
    const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& known) { return rest.starts_with(known.name); });
    if (unit == kUnits.end()) throw NotADuration(text);
    total += amount * static_cast<double>(unit->length.count());
    rest = SkipBlanks(rest.substr(unit->name.size()));
  } while (!rest.empty());
  if (total < 1 || total > static_cast<double>(kLongest.count())) {
    throw Error(ErrorKind::kContract, fmt::format("'{:.60}' is not between 1ms and 100 years", text));
  }
  return milliseconds(std::llround(total));
}

std::string FormatDuration(milliseconds duration) {
  const std::int64_t seconds = duration.count() / 1000;
  if (seconds < 1) return fmt::format("{}ms", duration.count());
  if (seconds < 60) return fmt::format("{:.3g}s", std::chrono::duration<double>(duration).count());
  if (seconds < 3600) return fmt::format("{}m{}s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{}h{}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{}h", seconds / 86400, seconds / 3600 % 24);
}

}  // namespace dbsync
