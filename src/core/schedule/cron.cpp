#include "core/schedule/cron.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"

namespace dbsync::schedule {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kDayNames = {"sunday",   "monday", "tuesday", "wednesday",
                                                       "thursday", "friday", "saturday"};
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kNicknames = {{{"@yearly", "0 0 1 1 *"},
                                                                                      {"@annually", "0 0 1 1 *"},
                                                                                      {"@monthly", "0 0 1 * *"},
                                                                                      {"@weekly", "0 0 * * 0"},
                                                                                      {"@daily", "0 0 * * *"},
                                                                                      {"@midnight", "0 0 * * *"},
                                                                                      {"@hourly", "0 * * * *"}}};

struct Field {
  std::string_view name;
  int lowest;
  int highest;
  std::span<const std::string_view> names;  // Of the values from `lowest` on.
};

constexpr int kLastSunday = 7;
constexpr Field kMinute = {"minute", 0, 59};
constexpr Field kHour = {"hour", 0, 23};
constexpr Field kDay = {"day of month", 1, 31};
constexpr Field kMonth = {"month", 1, 12, kMonthNames};
constexpr Field kWeekday = {"day of week", 0, kLastSunday, kDayNames};

std::vector<std::string> LowerCaseWords(std::string_view expression) {
  std::string text(expression);
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::vector<std::string> SplitFields(std::string_view expression) {
  std::vector<std::string> words = LowerCaseWords(expression);
  for (const auto& [nickname, meaning] : kNicknames) {
    if (words.size() == 1 && words[0] == nickname) return LowerCaseWords(meaning);
  }
  if (words.size() != 5) {
    throw Error(ErrorKind::kContract, fmt::format("'{:.60}' does not have five fields", expression),
                "Write minute, hour, day of month, month and day of week, or @hourly, @daily, @weekly, @monthly or "
                "@yearly. For seconds, use `every`.");
  }
  return words;
}

int ParseValue(std::string_view text, const Field& field) {
  for (std::size_t i = 0; i < field.names.size(); ++i) {
    if (text.size() >= 3 && field.names[i].starts_with(text)) return field.lowest + static_cast<int>(i);
  }
  int value = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, value);
  if (read.ec != std::errc() || read.ptr != end || value < field.lowest || value > field.highest) {
    throw Error(ErrorKind::kContract,
                fmt::format("{} '{:.20}' is not from {} to {}", field.name, text, field.lowest, field.highest));
  }
  return value;
}

// One of `*`, `a` and `a-b`, with an optional `/step`.
Cron::Values ParseRange(std::string_view text, const Field& field) {
  const std::size_t slash = text.find('/');
  const bool stepped = slash != std::string_view::npos;
  const int step = stepped ? ParseValue(text.substr(slash + 1), {"step", 1, field.highest + 1}) : 1;
  const std::string_view range = text.substr(0, slash);
  int first = field.lowest;
  int last = field.highest;
  if (const std::size_t dash = range.find('-'); dash != std::string_view::npos) {
    first = ParseValue(range.substr(0, dash), field);
    last = ParseValue(range.substr(dash + 1), field);
    if (&field == &kWeekday && first > 0 && last == 0) last = kLastSunday;
  } else if (range != "*") {
    first = ParseValue(range, field);
    if (!stepped) last = first;
  }
  if (first > last) {
    throw Error(ErrorKind::kContract, fmt::format("{} '{:.20}' runs backwards", field.name, range),
                "Write it as two ranges with a comma between them.");
  }
  Cron::Values values;
  for (int value = first; value <= last; value += step) values.set(value);
  return values;
}

Cron::Values ParseField(std::string_view text, const Field& field) {
  Cron::Values values;
  for (std::size_t from = 0; from <= text.size();) {
    const std::size_t comma = std::min(text.find(',', from), text.size());
    values |= ParseRange(text.substr(from, comma - from), field);
    from = comma + 1;
  }
  return values;
}

bool IsSet(std::string_view field) { return field != "*" && field != "*/1"; }

}  // namespace

Cron::Cron(std::string_view expression) {
  const std::vector<std::string> fields = SplitFields(expression);
  minutes_ = ParseField(fields[0], kMinute);
  hours_ = ParseField(fields[1], kHour);
  days_ = ParseField(fields[2], kDay);
  months_ = ParseField(fields[3], kMonth);
  weekdays_ = ParseField(fields[4], kWeekday);
  if (weekdays_[kLastSunday]) weekdays_.set(0);
  either_day_ = IsSet(fields[2]) && IsSet(fields[4]);
  is_fixed_time_ = !fields[0].starts_with('*') && !fields[1].starts_with('*');
}

std::optional<cctz::civil_minute> Cron::FirstFrom(cctz::civil_minute from) const {
  constexpr int kLongestGapInYears = 8;  // Between leap days, around 2100.
  for (cctz::civil_minute at = from; at.year() <= from.year() + kLongestGapInYears;) {
    if (!months_[at.month()]) {
      at = cctz::civil_month(at) + 1;
    } else if (!Matches(cctz::civil_day(at))) {
      at = cctz::civil_day(at) + 1;
    } else if (!hours_[at.hour()]) {
      at = cctz::civil_hour(at) + 1;
    } else if (!minutes_[at.minute()]) {
      ++at;
    } else {
      return at;
    }
  }
  return std::nullopt;
}

bool Cron::Matches(cctz::civil_day day) const {
  const bool by_date = days_[day.day()];
  const bool by_weekday = weekdays_[(static_cast<int>(cctz::get_weekday(day)) + 1) % 7];  // cctz counts from Monday.
  return either_day_ ? by_date || by_weekday : by_date && by_weekday;
}

}  // namespace dbsync::schedule
