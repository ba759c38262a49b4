#include "transfer/model/text.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/text.h"
#include "transfer/model/calendar.h"
#include "transfer/model/decimal.h"

namespace dbsync::inline model {
namespace {

constexpr std::array<std::size_t, 5> kUuidGroups = {4, 2, 2, 2, 6};

constexpr auto kHexValues = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int digit = 0; digit < 16; ++digit) {
    values.at(static_cast<std::size_t>("0123456789abcdef"[digit])) = digit;
    values.at(static_cast<std::size_t>("0123456789ABCDEF"[digit])) = digit;
  }
  return values;
}();

bool Continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

void AppendUuid(std::string_view bytes, Buffer& out) {
  for (const std::size_t size : kUuidGroups) {
    AppendHex(bytes.substr(0, size), out);
    bytes.remove_prefix(size);
    if (!bytes.empty()) out.Append('-');
  }
}

void AppendFloat(const Value& value, Buffer& out) {
  if (!std::isfinite(value.real)) return AppendPlainFloat(value.real, value.single, out);
  char* start = out.Room(32);
  out.Keep(value.single ? fmt::format_to(start, "{}", static_cast<float>(value.real))
                        : fmt::format_to(start, "{}", value.real));
}

Value IntegerOrText(const Type& type, std::optional<std::int64_t> integer, std::string_view text) {
  return integer ? Value{.kind = type.kind, .zoned = type.zoned, .integer = *integer} : Value::RawText(text);
}

std::optional<std::int64_t> ParseDate(std::string_view text) {
  const auto midnight = ParseTimestamp(text);
  return !midnight || *midnight == kInfinity || *midnight == kMinusInfinity ? midnight : *midnight / kMicrosPerDay;
}

}  // namespace

std::size_t CountCharacters(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, Continues));
}

void AppendHex(std::string_view bytes, Buffer& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* at = out.Extend(2 * bytes.size());
  for (const char byte : bytes) {
    *at++ = kDigits[static_cast<unsigned char>(byte) / 16U];
    *at++ = kDigits[static_cast<unsigned char>(byte) % 16U];
  }
}

std::string Hex(std::string_view bytes) {
  Buffer hex;
  AppendHex(bytes, hex);
  return std::string(hex.view());
}

bool ParseUuid(std::string_view text, Buffer& out) {
  const bool hyphens = text.size() == 36;
  if (!hyphens && text.size() != 32) return false;
  char* bytes = out.Extend(16);
  for (const std::size_t size : kUuidGroups) {
    for (std::size_t i = 0; i < size; ++i, text.remove_prefix(2)) {
      const int high = kHexValues[static_cast<unsigned char>(text[0])];
      const int low = kHexValues[static_cast<unsigned char>(text[1])];
      if (high < 0 || low < 0) return false;
      *bytes++ = static_cast<char>(high * 16 + low);
    }
    if (!hyphens || text.empty()) continue;
    if (text.front() != '-') return false;
    text.remove_prefix(1);
  }
  return true;
}

void AppendText(const Value& value, Buffer& out) {
  switch (value.kind) {
    case Kind::kBool:
      return out.Append(value.integer != 0 ? "true" : "false");
    case Kind::kInteger:
      return AppendInteger(value.integer, out);
    case Kind::kFloat:
      return AppendFloat(value, out);
    case Kind::kDate:
      return AppendDate(value.integer, out);
    case Kind::kTime:
      return AppendTime(value.integer, kDigitsIfAny, out);
    case Kind::kTimestamp:
      return AppendTimestamp(value.integer, kDigitsIfAny, value.zoned, out);
    case Kind::kUuid:
      return AppendUuid(value.bytes, out);
    default:
      return out.Append(value.bytes);
  }
}

void AppendTextAs(const Value& value, const Type& type, Buffer& out) {
  if (value.kind == Kind::kTime) return AppendTime(value.integer, type.scale, out);
  if (value.kind == Kind::kTimestamp) return AppendTimestamp(value.integer, type.scale, false, out);
  AppendText(value, out);
}

Value ParseTextAs(std::string_view text, const Type& type, Buffer& scratch) {
  switch (type.kind) {
    case Kind::kBool:
    case Kind::kInteger:
      return IntegerOrText(type, text::ToInteger(text), text);
    case Kind::kFloat: {
      const std::optional<double> real = ParseFloat(text, type.single);
      return real ? Value::Float(*real, type.single) : Value::RawText(text);
    }
    case Kind::kDecimal:
    case Kind::kBytes:
      return Value::Of(type.kind, text);
    case Kind::kDate:
      return IntegerOrText(type, ParseDate(text), text);
    case Kind::kTime:
      return IntegerOrText(type, ParseTime(text), text);
    case Kind::kTimestamp:
      return IntegerOrText(type, ParseTimestamp(text), text);
    case Kind::kUuid:
      return ParseUuid(text, scratch) ? Value::Of(Kind::kUuid, scratch.view()) : Value::RawText(text);
    default:
      return Value::RawText(text);  // MySQL lets surrogates pass as UTF-8.
  }
}

std::optional<std::string> Printable(const Value& value) {
  if (value.kind == Kind::kNull) return std::nullopt;
  Buffer text;
  AppendText(value, text);
  if (value.kind == Kind::kBytes || !text::IsUtf8(text.view())) return "\\x" + Hex(text.view());
  return std::string(text.view());
}

std::string FormatValue(const Value& value) {
  constexpr std::size_t kLongest = 80;
  const std::string whole = Printable(value).value_or("NULL");
  std::string text;
  for (const char byte : whole) {
    if (text.size() >= kLongest && !Continues(byte)) {
      text += "...";
      break;
    }
    text += static_cast<unsigned char>(byte) < ' ' ? fmt::format("\\x{:02x}", +byte) : std::string(1, byte);
  }
  return value.kind == Kind::kText ? "'" + text + "'" : text;
}

}  // namespace dbsync::inline model
