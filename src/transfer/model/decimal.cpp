#include "transfer/model/decimal.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "core/text.h"

namespace dbsync::inline model {
namespace {

std::string_view LeadingDigits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return text.substr(0, count);
}

}  // namespace

std::optional<Decimal> Decimal::Parse(std::string_view text) {
  Decimal number{.negative = text.starts_with('-')};
  text.remove_prefix(number.negative ? 1 : 0);
  number.whole = LeadingDigits(text);
  text.remove_prefix(number.whole.size());
  if (text.starts_with('.')) number.fraction = LeadingDigits(text.substr(1));
  if (number.whole.empty() || text.size() != (number.fraction.empty() ? 0 : number.fraction.size() + 1)) return {};
  if (number.whole.front() == '0') {
    if (number.whole.size() > 1) return std::nullopt;
    number.whole = {};
    number.negative = number.negative && !number.Trimmed().fraction.empty();
  }
  return number;
}

Decimal Decimal::Trimmed() const { return {negative, whole, fraction.substr(0, fraction.find_last_not_of('0') + 1)}; }

void Decimal::AppendTo(std::size_t scale, Buffer& out) const {
  if (negative) out.Append('-');
  out.Append(whole.empty() ? "0" : whole);
  if (scale == 0) return;
  out.Append('.');
  out.Append(fraction);
  std::fill_n(out.Extend(scale - fraction.size()), scale - fraction.size(), '0');
}

std::optional<double> ParseFloat(std::string_view text, bool single) {
  return single ? std::optional<double>(text::Parse<float>(text)) : text::Parse<double>(text);
}

void AppendInteger(std::int64_t value, Buffer& out) {
  constexpr std::size_t kLongest = 20;
  char* start = out.Room(kLongest);
  out.Keep(std::to_chars(start, start + kLongest, value).ptr);
}

void AppendPlainFloat(double value, bool single, Buffer& out) {
  if (std::isnan(value)) return out.Append("NaN");
  if (std::isinf(value)) return out.Append(value < 0 ? "-Infinity" : "Infinity");
  std::array<char, 32> text{};
  // The fixed format would print a large float's exact digits rather than its shortest.
  constexpr auto kFormat = std::chars_format::scientific;
  const char* end = single ? std::to_chars(text.begin(), text.end(), static_cast<float>(value), kFormat).ptr
                           : std::to_chars(text.begin(), text.end(), value, kFormat).ptr;
  AppendWithoutExponent({text.data(), end}, out);
}

bool AppendWithoutExponent(std::string_view number, Buffer& out) {
  constexpr std::int64_t kLargestExponent = 16'383;
  const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
  std::string_view power = mark < number.size() ? number.substr(mark + 1) : "0";
  power.remove_prefix(power.starts_with('+') ? 1 : 0);
  const auto exponent = text::ToInteger(power);
  const auto mantissa = Decimal::Parse(number.substr(0, mark));
  if (!mantissa || !exponent || *exponent > kLargestExponent || *exponent < -kLargestExponent) return false;

  std::string digits = std::string(mantissa->whole).append(mantissa->fraction);
  const std::int64_t shifted = std::ssize(mantissa->whole) + *exponent;
  if (shifted < 0) digits.insert(0, static_cast<std::size_t>(-shifted), '0');
  const auto point = static_cast<std::size_t>(std::max<std::int64_t>(shifted, 0));
  if (point > digits.size()) digits.resize(point, '0');
  const std::size_t first = std::min(digits.find_first_not_of('0'), point);
  const std::string_view all = digits;
  Decimal{mantissa->negative, all.substr(first, point - first), all.substr(point)}.AppendTo(all.size() - point, out);
  return true;
}

}  // namespace dbsync::inline model
