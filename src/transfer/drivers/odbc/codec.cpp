#include <charconv>
#include <cmath>

#include "transfer/drivers/odbc/types.h"
#include "transfer/values/calendar.h"
#include "transfer/values/decimal.h"
#include "transfer/values/text.h"

namespace dbsync::odbc {
namespace {

// What does not parse, as a zero date does not, stays text, which only a column that holds it will take.

Value Parsed(const Type& type, std::optional<std::int64_t> integer, std::string_view text) {
  return integer ? Value{.kind = type.kind, .zoned = type.zoned, .integer = *integer} : Value::RawText(text);
}

template <typename Float>
Value ParseFloat(std::string_view text) {
  Float real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole ? Value::Float(real, std::is_same_v<Float, float>) : Value::RawText(text);
}

std::optional<std::int64_t> ParseDate(std::string_view text) {
  const auto midnight = ParseTimestamp(text);
  return !midnight || *midnight == kInfinity || *midnight == kMinusInfinity ? midnight : *midnight / kMicrosPerDay;
}

Value Decode(std::string_view cell, const Type& type, Buffer& scratch) {
  switch (type.kind) {
    case Kind::kBool:
    case Kind::kInteger:
      return Parsed(type, ParseInteger(cell), cell);
    case Kind::kFloat:
      return type.single ? ParseFloat<float>(cell) : ParseFloat<double>(cell);
    case Kind::kDecimal:
    case Kind::kBytes:
      return Value::Of(type.kind, cell);
    case Kind::kDate:
      return Parsed(type, ParseDate(cell), cell);
    case Kind::kTime:
      return Parsed(type, ParseTime(cell), cell);
    case Kind::kTimestamp:
      return Parsed(type, ParseTimestamp(cell), cell);
    case Kind::kUuid:
      return ParseUuid(cell, scratch) ? Value::Of(Kind::kUuid, scratch.view()) : Value::RawText(cell);
    default:
      return Value::RawText(cell);
  }
}

bool Encode(const Value& value, const Type& type, Buffer& out) {
  if (value.kind == Kind::kFloat && std::isfinite(value.real)) {
    // A single float has its double's digits, as servers compare it as one. Only those with NaN keep a minus zero.
    constexpr std::size_t kLongest = 32;
    char* start = out.Room(kLongest);
    out.Keep(std::to_chars(start, start + kLongest, value.real == 0 && !type.has_nan ? 0 : value.real).ptr);
  } else if (value.kind == Kind::kBool) {
    AppendInteger(value.integer, out);
  } else if (value.kind == Kind::kTime) {
    AppendTime(value.integer, type.scale, out);
  } else if (value.kind == Kind::kTimestamp) {
    AppendTimestamp(value.integer, type.scale, false, out);
  } else {
    AppendText(value, out);
  }
  return true;
}

/// Drivers write "007.50" and ".5".
void AppendDecimal(std::string_view text, Buffer& out) {
  if (text.starts_with('-')) {
    out.Append('-');
    text.remove_prefix(1);
  }
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  if (text.empty() || text.front() == '.') out.Append('0');
  out.Append(text);
}

}  // namespace

Codec TextCodec() { return {Decode, Encode}; }

void AppendCell(std::string_view text, const Type& type, Buffer& out) {
  switch (type.kind) {
    case Kind::kDecimal:
      return AppendDecimal(text, out);
    case Kind::kText:
      return out.Append(type.padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text);
    case Kind::kInteger:
    case Kind::kFloat:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kUuid: {
      Buffer scratch;
      Encode(Decode(text, type, scratch), type, out);
      return;
    }
    default:
      return out.Append(text);
  }
}

}  // namespace dbsync::odbc
