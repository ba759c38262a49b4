#include "core/schedule/timetable.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>
#include <string_view>

#include "core/duration.h"
#include "core/error.h"

namespace dbsync::schedule {
namespace {

using std::chrono::milliseconds;
using Seconds = cctz::time_point<cctz::seconds>;

// Time counts nanoseconds in 64 bits, which end in 2262.
constexpr Seconds kEndOfTime = std::chrono::sys_days(std::chrono::year(2200) / 1 / 1);

template <typename Parse>
auto ParseField(std::string_view field, const Parse& parse) {
  try {
    return parse();
  } catch (Error& error) {
    error.In(fmt::format("schedule.{}", field));
    throw;
  }
}

cctz::time_zone LoadZone(const std::string& name) {
  if (name == "localtime") return cctz::local_time_zone();
  // cctz opens any path that it is given.
  const bool is_name = !name.starts_with('/') && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '_' || letter == '+' || letter == '-';
  });
  cctz::time_zone zone;
  if (is_name && cctz::load_time_zone(name, &zone)) return zone;
  throw Error(ErrorKind::kContract, fmt::format("'{:.60}' is not a time zone", name),
              "Use an IANA name, such as Europe/Berlin or UTC.");
}

Time ParseTime(const std::string& text, const cctz::time_zone& zone) {
  for (const char* format : {"%Y-%m-%dT%H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%F"}) {
    for (const char* offset : {"", " %Ez"}) {
      const std::string layout = std::string(format) + offset;
      if (Seconds whole; !cctz::parse(layout, text, zone, &whole) || whole < Seconds() || whole >= kEndOfTime) continue;
      Time time;
      cctz::parse(layout, text, zone, &time);
      return std::chrono::ceil<milliseconds>(time);
    }
  }
  throw Error(ErrorKind::kContract, fmt::format("'{:.60}' is not a time from 1970 to 2199", text),
              "Write it as 2027-03-01T02:00:00, with Z or an offset if it is not in the schedule's time zone.");
}

Timetable::Period ParsePeriod(std::string_view text) {
  constexpr std::int64_t kMostMonths = 1200;
  std::int64_t count = 0;
  const char* end = text.data() + text.size();
  const std::string_view unit(std::from_chars(text.data(), end, count).ptr, end);
  if (unit == "mo" && count >= 1 && count <= kMostMonths) return {.months = count};
  const milliseconds length = ParseDuration(text);
  if (length < std::chrono::seconds(1)) {
    throw Error(ErrorKind::kContract, fmt::format("'{}' is less than the shortest period, 1s", text));
  }
  if (unit == "d" || unit == "w") return {.days = length / std::chrono::days(1)};
  return {.length = length};
}

template <typename Instant>
std::optional<Time> IfInRange(Instant time) {
  return time < kEndOfTime ? std::optional<Time>(time) : std::nullopt;
}

// The same time of day, `count` periods on. A day that the month lacks becomes its last.
cctz::civil_second AddPeriods(cctz::civil_second from, const Timetable::Period& period, std::int64_t count) {
  const cctz::civil_month month = cctz::civil_month(from) + count * period.months;
  const cctz::civil_day clamped = std::min(cctz::civil_day(month) + (from.day() - 1), cctz::civil_day(month + 1) - 1);
  const cctz::civil_day day = clamped + count * period.days;
  return cctz::civil_second(day.year(), day.month(), day.day(), from.hour(), from.minute(), from.second());
}

}  // namespace

Timetable::Timetable(const ScheduleSpec& spec, Time created)
    : zone_(ParseField("timezone", [&] { return LoadZone(spec.timezone); })), created_(created) {
  const auto rules = {spec.cron.empty(), spec.every.empty(), spec.once.empty()};
  if (std::ranges::count(rules, false) != 1) {
    throw Error(ErrorKind::kContract, "schedule: needs exactly one of cron, every and once");
  }
  if (!spec.start.empty()) start_ = ParseField("start", [&] { return ParseTime(spec.start, zone_); });
  if (!spec.cron.empty()) rule_ = ParseField("cron", [&] { return Cron(spec.cron); });
  if (!spec.every.empty()) rule_ = ParseField("every", [&] { return ParsePeriod(spec.every); });
  if (!spec.once.empty()) {
    rule_ = std::max(ParseField("once", [&] { return ParseTime(spec.once, zone_); }), start_.value_or(Time()));
  }
}

std::optional<Time> Timetable::First() const {
  if (const Time* once = std::get_if<Time>(&rule_)) return *once;
  if (std::holds_alternative<Period>(rule_) && !start_) return created_;
  return After(created_ - milliseconds(1));
}

std::optional<Time> Timetable::After(Time time) const {
  if (const Time* once = std::get_if<Time>(&rule_)) return *once > time ? std::optional(*once) : std::nullopt;
  if (const Period* period = std::get_if<Period>(&rule_)) {
    return start_ && time < *start_ ? start_ : AfterPeriod(*period, time);
  }
  if (start_) time = std::max(time, *start_ - milliseconds(1));
  const Cron& cron = std::get<Cron>(rule_);
  return cron.is_fixed_time() ? AfterFixedTime(cron, time) : AfterWildcard(cron, time);
}

// cctz::convert gives a skipped time the instant of the jump, and a repeated time its first instant.
std::optional<Time> Timetable::AfterFixedTime(const Cron& cron, Time time) const {
  auto match = cron.FirstFrom(cctz::civil_minute(cctz::convert(time, zone_)));
  for (; match; match = cron.FirstFrom(*match + 1)) {
    const std::optional<Time> due = IfInRange(cctz::convert(*match, zone_));
    if (!due || *due > time) return due;
  }
  return std::nullopt;
}

// Due whenever the wall clock shows a match: twice in a repeated hour, and never in a skipped one.
std::optional<Time> Timetable::AfterWildcard(const Cron& cron, Time time) const {
  for (Seconds from = std::chrono::floor<cctz::seconds>(time) + cctz::seconds(1);;) {
    const cctz::civil_second wall = cctz::convert(from, zone_);
    const auto match = cron.FirstFrom(cctz::civil_minute(wall + 59));
    if (!match) return std::nullopt;
    const Seconds due = from + cctz::seconds(cctz::civil_second(*match) - wall);
    cctz::time_zone::civil_transition jump;
    if (!zone_.next_transition(from, &jump) || due < zone_.lookup(jump.to).trans) return IfInRange(due);
    from = zone_.lookup(jump.to).trans;
  }
}

std::optional<Time> Timetable::AfterPeriod(const Period& period, Time time) const {
  const Time anchor = start_.value_or(created_);
  if (period.length.count() != 0) {
    const std::int64_t length = period.length.count();
    const std::int64_t into_period = ((ToUnixMillis(time) - ToUnixMillis(anchor)) % length + length) % length;
    return IfInRange(std::chrono::floor<milliseconds>(time) + milliseconds(length - into_period));
  }
  const cctz::civil_second first = cctz::convert(anchor, zone_);
  const cctz::civil_second wall = cctz::convert(time, zone_);
  const std::int64_t passed = period.days != 0 ? (cctz::civil_day(wall) - cctz::civil_day(first)) / period.days
                                               : (cctz::civil_month(wall) - cctz::civil_month(first)) / period.months;
  for (std::int64_t count = passed - 1;; ++count) {
    const std::optional<Time> due = IfInRange(cctz::convert(AddPeriods(first, period, count), zone_));
    if (!due || *due > time) return due;
  }
}

}  // namespace dbsync::schedule
