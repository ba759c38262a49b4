#include "transfer/model/calendar.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "transfer/model/value.h"

namespace dbsync::inline model {
namespace {

constexpr std::chrono::sys_days kEpoch = std::chrono::year(2000) / 1 / 1;
constexpr std::int64_t kDaysPer400Years = 146'097;
constexpr std::array<std::int64_t, 7> kPowersOfTen = {1, 10, 100, 1'000, 10'000, 100'000, 1'000'000};

/// Writes at least `width` digits.
char* Digits(std::int64_t value, std::size_t width, char* out) {
  if (value >= kPowersOfTen.at(width)) return std::to_chars(out, out + 20, value).ptr;
  for (std::size_t i = width; i > 0; --i, value /= 10) out[i - 1] = static_cast<char>('0' + value % 10);
  return out + width;
}

/// Returns true for a year before Christ, which is printed as its positive number.
bool AppendDay(std::int64_t days, Buffer& out) {
  // std::chrono ends at the year 32767, and the calendar repeats every 400 years.
  const std::int64_t cycles = FloorDivide(days, kDaysPer400Years);
  const std::chrono::year_month_day date(kEpoch + std::chrono::days(days - cycles * kDaysPer400Years));
  const std::int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  char* at = Digits(year > 0 ? year : 1 - year, 4, out.Room(32));
  *at++ = '-';
  at = Digits(static_cast<unsigned>(date.month()), 2, at);
  *at++ = '-';
  out.Keep(Digits(static_cast<unsigned>(date.day()), 2, at));
  return year <= 0;
}

bool AppendInfinity(std::int64_t value, Buffer& out) {
  if (value != kInfinity && value != kMinusInfinity) return false;
  out.Append(value < 0 ? "-infinity" : "infinity");
  return true;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Accept(char wanted) {
    if (rest_.empty() || rest_.front() != wanted) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void Expect(char wanted) { Require(Accept(wanted)); }
  void Require(bool holds) { good_ = good_ && holds; }

  std::int64_t Number(std::size_t fewest, std::size_t most) {
    std::int64_t value = 0;
    std::size_t count = 0;
    for (; count < most && count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9'; ++count) {
      value = value * 10 + (rest_[count] - '0');
    }
    Require(count >= fewest);
    rest_.remove_prefix(count);
    return value;
  }

  std::int64_t Clock(std::size_t hour_digits) {
    const std::int64_t hours = Number(2, hour_digits);
    Expect(':');
    const std::int64_t minutes = Number(2, 2);
    const std::int64_t seconds = Accept(':') ? Number(2, 2) : 0;
    Require(minutes < 60 && seconds < 60);
    return ((hours * 60 + minutes) * 60 + seconds) * kMicrosPerSecond + (Accept('.') ? Fraction() : 0);
  }

  std::int64_t Offset() {
    if (Accept('Z')) return 0;
    const bool west = Accept('-');
    if (!west && !Accept('+')) return 0;
    std::int64_t minutes = Number(2, 2) * 60;
    if (Accept(':') || !AtEnd()) minutes += Number(2, 2);
    return (west ? -minutes : minutes) * 60 * kMicrosPerSecond;
  }

  bool AtEnd() const { return rest_.empty(); }
  std::optional<std::int64_t> Result(std::int64_t value) const {
    return good_ && AtEnd() ? std::optional(value) : std::nullopt;
  }

 private:
  std::int64_t Fraction() {
    const std::size_t before = rest_.size();
    const std::int64_t value = Number(1, 6);
    const std::int64_t micros = value * kPowersOfTen.at(6 - (before - rest_.size()));
    Require(Number(0, 6) == 0);
    return micros;
  }

  std::string_view rest_;
  bool good_ = true;
};

}  // namespace

void AppendDate(std::int64_t days, Buffer& out) {
  if (!AppendInfinity(days, out) && AppendDay(days, out)) out.Append(" BC");
}

void AppendTime(std::int64_t micros, int digits, Buffer& out) {
  char* at = out.Room(48);
  if (micros < 0) *at++ = '-';
  const std::int64_t seconds = std::abs(micros / kMicrosPerSecond);
  const std::int64_t fraction = std::abs(micros % kMicrosPerSecond);
  at = Digits(seconds / 3600, 2, at);
  *at++ = ':';
  at = Digits(seconds / 60 % 60, 2, at);
  *at++ = ':';
  at = Digits(seconds % 60, 2, at);
  if (digits == kDigitsIfAny) digits = fraction == 0 ? 0 : 6;
  if (digits > 0) {
    *at++ = '.';
    at = Digits(fraction, 6, at) - (6 - digits);
  }
  out.Keep(at);
}

void AppendTimestamp(std::int64_t micros, int digits, bool zoned, Buffer& out) {
  if (AppendInfinity(micros, out)) return;
  const bool before_christ = AppendDay(FloorDivide(micros, kMicrosPerDay), out);
  out.Append(' ');
  AppendTime((micros % kMicrosPerDay + kMicrosPerDay) % kMicrosPerDay, digits, out);
  if (zoned) out.Append("+00:00");
  if (before_christ) out.Append(" BC");
}

std::optional<std::int64_t> ParseTime(std::string_view text) {
  Scanner scanner(text);
  const bool negative = scanner.Accept('-');
  const std::int64_t micros = scanner.Clock(9);
  return scanner.Result(negative ? -micros : micros);
}

std::optional<std::int64_t> ParseTimestamp(std::string_view text) {
  if (text == "infinity") return kInfinity;
  if (text == "-infinity") return kMinusInfinity;
  const bool before_christ = text.ends_with(" BC");
  Scanner scanner(before_christ ? text.substr(0, text.size() - 3) : text);
  const auto year = static_cast<int>(scanner.Number(4, 6));
  scanner.Expect('-');
  const std::chrono::month month(static_cast<unsigned>(scanner.Number(2, 2)));
  scanner.Expect('-');
  const std::chrono::day day(static_cast<unsigned>(scanner.Number(2, 2)));
  const int number = before_christ ? 1 - year : year;
  const std::chrono::year_month_day date(std::chrono::year(number % 400), month, day);
  if (year == 0 || !date.ok()) return std::nullopt;
  const std::int64_t days = (std::chrono::sys_days(date) - kEpoch).count() + number / 400 * kDaysPer400Years;
  constexpr std::int64_t kMostDays = kInfinity / kMicrosPerDay - 6;  // With room for a clock and an offset.
  if (std::abs(days) > kMostDays) return std::nullopt;
  std::int64_t micros = days * kMicrosPerDay;
  if (scanner.Accept(' ') || scanner.Accept('T')) {
    const std::int64_t clock = scanner.Clock(2);
    scanner.Require(clock < kMicrosPerDay);
    micros += clock - scanner.Offset();
  }
  return scanner.Result(micros);
}

bool IsZeroDate(std::string_view text) {
  const std::string_view day = text.substr(0, 10);
  return day.size() == 10 && day[4] == '-' && day[7] == '-' &&
         day.find_first_not_of("0123456789-") == std::string_view::npos &&
         (day.starts_with("0000-") || day.substr(4, 4) == "-00-" || day.ends_with("-00"));
}

}  // namespace dbsync::inline model
