#include "transfer/model/lossless_cast.h"

#include <cmath>

#include "core/text.h"
#include "transfer/model/calendar.h"
#include "transfer/model/decimal.h"
#include "transfer/model/json.h"
#include "transfer/model/text.h"

namespace dbsync::inline model {
namespace {

bool IsSpecial(std::string_view number) { return number == "NaN" || number == "Infinity" || number == "-Infinity"; }
bool IsInfinite(std::int64_t moment) { return moment == kInfinity || moment == kMinusInfinity; }
bool InRange(const Value& value, const Type& type) { return value.integer >= type.min && value.integer <= type.max; }

bool Become(Value& value, Kind kind, std::optional<std::int64_t> integer) {
  if (integer) value = Value::Of(kind, *integer);
  return integer.has_value();
}

bool KeepsFraction(const Value& value, const Type& type) {
  std::int64_t step = 1;
  for (int digits = type.scale; digits < 6; ++digits) step *= 10;
  return step == 1 || IsInfinite(value.integer) || value.integer % step == 0;
}

bool ToTimestamp(Value& value) {
  if (value.kind == Kind::kText) return Become(value, Kind::kTimestamp, ParseTimestamp(value.bytes));
  if (value.kind != Kind::kDate) return value.kind == Kind::kTimestamp;
  value.kind = Kind::kTimestamp;
  return IsInfinite(value.integer) || !__builtin_mul_overflow(value.integer, kMicrosPerDay, &value.integer);
}

bool ToDate(Value& value) {
  if (value.kind == Kind::kDate) return true;
  if (!ToTimestamp(value)) return false;
  if (IsInfinite(value.integer)) return Become(value, Kind::kDate, value.integer);
  return value.integer % kMicrosPerDay == 0 && Become(value, Kind::kDate, value.integer / kMicrosPerDay);
}

bool ToTime(Value& value) {
  return value.kind == Kind::kText ? Become(value, Kind::kTime, ParseTime(value.bytes)) : value.kind == Kind::kTime;
}

bool FitsBytes(std::string_view bytes, const Type& type) {
  return type.padded ? std::ssize(bytes) == type.max_bytes : type.max_bytes == 0 || std::ssize(bytes) <= type.max_bytes;
}

bool FitsText(std::string_view text, const Type& type) {
  if (type.max_bytes > 0 && std::ssize(text) > type.max_bytes) return false;
  const auto limit = static_cast<std::size_t>(type.max_chars);
  if (limit > 0 && text.size() > limit && CountCharacters(text) > limit) return false;
  if (type.padded && text.ends_with(' ')) return false;
  if (type.no_nul && text.find('\0') != std::string_view::npos) return false;
  const auto starts_four_bytes = [](char byte) { return static_cast<unsigned char>(byte) >= 0xF0; };
  return !type.no_emoji || std::ranges::none_of(text, starts_four_bytes);
}

}  // namespace

bool LosslessCast::Fit(Value& value, const Type& type) {
  if (value.unmapped) return false;
  if (value.kind == Kind::kNull || type.dynamic) return true;
  switch (type.kind) {
    case Kind::kBool:
      if (value.kind == Kind::kText && (value.bytes == "true" || value.bytes == "false")) {
        return Become(value, Kind::kBool, value.bytes == "true" ? 1 : 0);
      }
      return ToInteger(value) && (value.integer == 0 || value.integer == 1) && Become(value, type.kind, value.integer);
    case Kind::kInteger:
      return ToInteger(value) && InRange(value, type);
    case Kind::kDecimal:
      return ToDecimal(value, type);
    case Kind::kFloat:
      return ToFloat(value, type) && (type.has_nan || std::isfinite(value.real));
    case Kind::kBytes:
      if (value.kind != Kind::kBytes && value.kind != Kind::kText && value.kind != Kind::kUuid) return false;
      value = Value::Of(Kind::kBytes, value.bytes);
      return FitsBytes(value.bytes, type);
    case Kind::kDate:
      return ToDate(value) ? InRange(value, type) : ToZeroDate(value, type);
    case Kind::kTime:
      return ToTime(value) && InRange(value, type) && KeepsFraction(value, type);
    case Kind::kTimestamp:
      return ToTimestamp(value) ? InRange(value, type) && KeepsFraction(value, type) : ToZeroDate(value, type);
    case Kind::kUuid:
      return ToUuid(value);
    case Kind::kJson:
      return ToText(value, type) && ToJson(value, type);
    default:
      return ToText(value, type);
  }
}

/// Puts a number's plain digits into `bytes`.
bool LosslessCast::Spell(Value& number) {
  if (number.kind == Kind::kDecimal || number.kind == Kind::kText) return true;
  first_.Clear();
  if (number.kind == Kind::kFloat) {
    AppendPlainFloat(number.real, number.single, first_);
  } else if (number.kind == Kind::kInteger || number.kind == Kind::kBool) {
    AppendInteger(number.integer, first_);
  } else {
    return false;
  }
  number.bytes = first_.view();
  return true;
}

bool LosslessCast::ToInteger(Value& value) {
  if (value.kind == Kind::kInteger || value.kind == Kind::kBool) return Become(value, Kind::kInteger, value.integer);
  if (value.kind == Kind::kFloat) {
    const bool whole = std::trunc(value.real) == value.real && value.real >= -0x1p63 && value.real < 0x1p63;
    return whole && Become(value, Kind::kInteger, static_cast<std::int64_t>(value.real));
  }
  const auto number = Spell(value) ? Decimal::Parse(value.bytes) : std::nullopt;
  return number && number->Trimmed().fraction.empty() &&
         Become(value, Kind::kInteger, text::ToInteger(value.bytes.substr(0, value.bytes.find('.'))));
}

bool LosslessCast::ToDecimal(Value& value, const Type& type) {
  if (!Spell(value)) return false;
  value = Value::Of(Kind::kDecimal, value.bytes);
  auto number = Decimal::Parse(value.bytes);
  if (!number) return type.has_nan && (type.precision == 0 ? IsSpecial(value.bytes) : value.bytes == "NaN");
  std::size_t scale = number->fraction.size();
  if (type.precision > 0) {
    number = number->Trimmed();
    scale = static_cast<std::size_t>(std::max(type.scale, 0));
    const auto zeros = static_cast<std::size_t>(std::max(-type.scale, 0));
    const std::string_view whole = number->whole;
    if (number->fraction.size() > scale || std::ssize(whole) > std::max(type.precision - type.scale, 0)) return false;
    if (!whole.empty() && whole.size() - 1 - whole.find_last_not_of('0') < zeros) return false;
  }
  second_.Clear();
  number->AppendTo(scale, second_);
  value.bytes = second_.view();
  return true;
}

bool LosslessCast::ToFloat(Value& value, const Type& type) {
  if (value.kind == Kind::kInteger || value.kind == Kind::kBool) {
    const std::int64_t integer = value.integer;
    value = Value::Float(static_cast<double>(integer));
    if (value.real >= 0x1p63 || static_cast<std::int64_t>(value.real) != integer) return false;
  }
  if (value.kind == Kind::kFloat) {
    return !type.single || std::isnan(value.real) || static_cast<float>(value.real) == value.real;
  }
  // Digits fit if they are the very digits that the float will be printed with.
  const std::string_view text = value.bytes;
  const auto real = ParseFloat(text, type.single);
  if (!real || !Spell(value)) return false;
  value = Value::Float(*real, type.single);
  if (!std::isfinite(*real)) return IsSpecial(text);
  first_.Clear();
  second_.Clear();
  AppendPlainFloat(*real, type.single, first_);
  return AppendWithoutExponent(text, second_) &&
         Decimal::Parse(second_.view())->Trimmed() == Decimal::Parse(first_.view());
}

bool LosslessCast::ToText(Value& value, const Type& type) {
  if ((value.unchecked || value.kind == Kind::kBytes) && !text::IsUtf8(value.bytes)) return false;
  std::string_view text = value.bytes;
  if (value.kind != Kind::kText && value.kind != Kind::kBytes) {
    first_.Clear();
    AppendText(value, first_);
    text = first_.view();
    // An interval is printed without its fraction's trailing zeros.
    if (type.kind == Kind::kOther && value.kind == Kind::kTime && value.integer % kMicrosPerSecond != 0) {
      text = text.substr(0, text.find_last_not_of('0') + 1);
    }
  }
  value = {.kind = Kind::kText, .from_enum = value.from_enum, .is_list = value.is_list, .bytes = text};
  return FitsText(text, type);
}

bool LosslessCast::ToJson(Value& value, const Type& type) {
  if (!type.normalised) return IsJson(value.bytes);
  second_.Clear();
  const JsonNumbers numbers = type.precision == 0 ? JsonNumbers::kExact : JsonNumbers::kDoubles;
  if (!AppendNormalJson(value.bytes, numbers, second_)) return false;
  value.bytes = second_.view();
  return true;
}

bool LosslessCast::ToZeroDate(Value& value, const Type& type) {
  const std::string_view day = value.bytes.substr(0, 10);
  if (!type.has_zero_dates || value.kind != Kind::kText || !IsZeroDate(day)) return false;
  const auto clock = value.bytes == day ? 0 : ParseTime(value.bytes.substr(11));
  if (!clock) return false;
  first_.Clear();
  first_.Append(day);
  if (type.kind == Kind::kTimestamp) {
    first_.Append(' ');
    AppendTime(*clock, type.scale, first_);
  }
  value = Value::Of(Kind::kText, first_.view());
  return type.kind == Kind::kDate ? clock == 0 : KeepsFraction(Value::Of(Kind::kTime, *clock), type);
}

bool LosslessCast::ToUuid(Value& value) {
  if (value.kind == Kind::kUuid) return true;
  if (value.kind == Kind::kText) {
    first_.Clear();
    if (!ParseUuid(value.bytes, first_)) return false;
    value.bytes = first_.view();
  } else if (value.kind != Kind::kBytes || value.bytes.size() != 16) {
    return false;
  }
  value = Value::Of(Kind::kUuid, value.bytes);
  return true;
}

}  // namespace dbsync::inline model
