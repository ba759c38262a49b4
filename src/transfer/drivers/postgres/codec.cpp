#include <array>
#include <bit>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/drivers/postgres/types.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::postgres {
namespace {

// A numeric is four 16-bit fields (count, weight, sign, scale), then `count` digits in base 10,000.
constexpr std::uint16_t kNegative = 0x4000;
constexpr std::array<std::pair<std::uint16_t, std::string_view>, 3> kSpecialNumbers = {
    {{0xC000, "NaN"}, {0xD000, "Infinity"}, {0xF000, "-Infinity"}}};
constexpr std::size_t kNumericHeader = 8;
constexpr std::size_t kLargestScale = 0x3FFF;

using Days = std::numeric_limits<std::int32_t>;

void Require(bool well_formed) {
  if (!well_formed) throw Error(ErrorKind::kData, "the server sent a malformed value");
}

template <typename Integer>
Integer Fixed(std::string_view cell) {
  Require(cell.size() == sizeof(Integer));
  return LoadBigEndian<Integer>(cell.data());
}

std::string_view DecodeNumeric(std::string_view cell, Buffer& out) {
  Require(cell.size() >= kNumericHeader);
  const auto field = [&](std::size_t index) { return LoadBigEndian<std::uint16_t>(cell.data() + 2 * index); };
  for (const auto& [sign, name] : kSpecialNumbers) {
    if (field(2) == sign) return name;
  }
  const int count = field(0);
  const int weight = static_cast<std::int16_t>(field(1));
  Require(cell.size() == kNumericHeader + 2 * std::size_t{field(0)});
  const auto append_group = [&](int index, int digits) {
    const unsigned group = index >= 0 && index < count ? field(4 + static_cast<std::size_t>(index)) : 0;
    for (unsigned unit = 1000; digits > 0; unit /= 10, --digits) out.Append(static_cast<char>('0' + group / unit % 10));
  };
  if (field(2) == kNegative) out.Append('-');
  AppendInteger(weight >= 0 && count > 0 ? field(4) : 0, out);
  for (int index = 1; index <= weight; ++index) append_group(index, 4);
  if (field(3) > 0) out.Append('.');
  for (int left = field(3), index = weight + 1; left > 0; left -= 4) append_group(index++, std::min(left, 4));
  return out.view();
}

void AppendNumericHeader(std::int64_t count, std::int64_t weight, std::uint16_t sign, std::size_t scale, Buffer& out) {
  out.AppendBigEndian(static_cast<std::uint16_t>(count));
  out.AppendBigEndian(static_cast<std::int16_t>(weight));
  out.AppendBigEndian(sign);
  out.AppendBigEndian(static_cast<std::uint16_t>(scale));
}

bool EncodeNumeric(std::string_view text, Buffer& out) {
  const auto number = Decimal::Parse(text);
  if (!number) {
    const auto* special = std::ranges::find_if(kSpecialNumbers, [&](const auto& s) { return s.second == text; });
    if (special == kSpecialNumbers.end()) return false;
    // The server prints an infinity's scale as 32, a bit of its sign field.
    AppendNumericHeader(0, 0, special->first, text == "NaN" ? 0 : 32, out);
    return true;
  }
  // Groups are numbered from the point: -1 is the units', 0 the fraction's first.
  const auto group = [&](std::int64_t index) {
    int value = 0;
    for (std::int64_t place = 4 * index; place < 4 * index + 4; ++place) {
      const std::string_view digits = place < 0 ? number->whole : number->fraction;
      const std::int64_t at = place < 0 ? std::ssize(digits) + place : place;
      value = value * 10 + (at >= 0 && at < std::ssize(digits) ? digits[static_cast<std::size_t>(at)] - '0' : 0);
    }
    return static_cast<std::uint16_t>(value);
  };
  std::int64_t first = -(std::ssize(number->whole) + 3) / 4;
  std::int64_t end = (std::ssize(number->fraction) + 3) / 4;
  if (number->fraction.size() > kLargestScale || -first > std::numeric_limits<std::int16_t>::max()) return false;
  while (first < end && group(first) == 0) ++first;
  while (first < end && group(end - 1) == 0) --end;
  AppendNumericHeader(end - first, first < end ? -first - 1 : 0, number->negative ? kNegative : 0,
                      number->fraction.size(), out);
  for (; first < end; ++first) out.AppendBigEndian(group(first));
  return true;
}

/// Appends the labels of a set as the server prints an array of them.
void AppendArray(std::string_view labels, Buffer& out) {
  const auto element = [](std::string_view label) {
    if (!label.empty() && Lower(label) != "null" && label.find_first_of("{}\"\\ \t\n\r\v\f") == std::string_view::npos)
      return std::string(label);
    return '"' + text::ReplaceAll(text::ReplaceAll(label, "\\", "\\\\"), "\"", "\\\"") + '"';
  };
  out.Append("{" + (labels.empty() ? "" : Join(text::Split(labels, ','), ",", element)) + "}");
}

Value Decode(std::string_view cell, const Type& type, Buffer& scratch) {
  switch (type.wire) {
    case kBoolOid:
      return Value::Of(Kind::kBool, Fixed<std::uint8_t>(cell));
    case kInt2Oid:
      return Value::Of(Kind::kInteger, Fixed<std::int16_t>(cell));
    case kInt4Oid:
      return Value::Of(Kind::kInteger, Fixed<std::int32_t>(cell));
    case kInt8Oid:
    case kTimeOid:
    case kTimestampOid:
    case kTimestamptzOid:
      return {.kind = type.kind, .zoned = type.zoned, .integer = Fixed<std::int64_t>(cell)};
    case kDateOid: {
      const auto days = Fixed<std::int32_t>(cell);
      return Value::Of(Kind::kDate, days == Days::max() ? kInfinity : days == Days::min() ? kMinusInfinity : days);
    }
    case kFloat4Oid:
      return Value::Float(std::bit_cast<float>(Fixed<std::uint32_t>(cell)), true);
    case kFloat8Oid:
      return Value::Float(std::bit_cast<double>(Fixed<std::uint64_t>(cell)));
    case kNumericOid:
      return Value::Of(Kind::kDecimal, DecodeNumeric(cell, scratch));
    case kUuidOid:
      Require(cell.size() == 16);
      [[fallthrough]];
    case kByteaOid:
      return Value::Of(type.kind, cell);
    case kJsonbOid:
      Require(cell.starts_with('\1'));
      return Value::Of(Kind::kText, cell.substr(1));
    default:
      return Value::Of(Kind::kText, type.padded ? cell.substr(0, cell.find_last_not_of(' ') + 1) : cell);
  }
}

bool Encode(const Value& value, const Type& type, Buffer& out) {
  switch (type.wire) {
    case kBoolOid:
      out.Append(static_cast<char>(value.integer));
      break;
    case kInt2Oid:
      out.AppendBigEndian(static_cast<std::int16_t>(value.integer));
      break;
    case kInt4Oid:
    case kDateOid:
      out.AppendBigEndian(static_cast<std::int32_t>(std::clamp<std::int64_t>(value.integer, Days::min(), Days::max())));
      break;
    case kInt8Oid:
    case kTimeOid:
    case kTimestampOid:
    case kTimestamptzOid:
      out.AppendBigEndian(value.integer);
      break;
    case kFloat4Oid:
      out.AppendBigEndian(std::bit_cast<std::uint32_t>(static_cast<float>(value.real)));
      break;
    case kFloat8Oid:
      out.AppendBigEndian(std::bit_cast<std::uint64_t>(value.real));
      break;
    case kNumericOid:
      return EncodeNumeric(value.bytes, out);
    case kJsonbOid:
      out.Append('\1');
      [[fallthrough]];
    default:
      if (value.is_list && type.name.ends_with("[]")) {
        AppendArray(value.bytes, out);
        break;
      }
      out.Append(value.bytes);
      if (!type.padded) break;
      const std::size_t length = type.max_bytes > 0 ? value.bytes.size() : CountCharacters(value.bytes);
      const std::size_t blanks = static_cast<std::size_t>(type.max_chars) - length;
      std::fill_n(out.Extend(blanks), blanks, ' ');
  }
  return true;
}

}  // namespace

Codec BinaryCodec() { return {Decode, Encode}; }

}  // namespace dbsync::drivers::postgres
