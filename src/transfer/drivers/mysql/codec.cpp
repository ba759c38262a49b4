#include <bit>
#include <charconv>
#include <cstring>

#include "core/error.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/values/calendar.h"
#include "transfer/values/decimal.h"
#include "transfer/values/text.h"

namespace dbsync::mysql {
namespace {

static_assert(std::endian::native == std::endian::little, "float cells are little-endian");

double FloatOf(std::string_view cell) {
  double real = 0;
  if (cell.size() != sizeof(real)) throw Error(ErrorKind::kData, "the server sent a malformed value");
  std::memcpy(&real, cell.data(), sizeof(real));
  return real;
}

/// What does not parse, as a zero date does not, stays text: no other engine's date will take it.
Value Parsed(const Type& type, std::optional<std::int64_t> integer, std::string_view cell) {
  return integer ? Value{.kind = type.kind, .zoned = type.zoned, .integer = *integer} : Value::RawText(cell);
}

Value Decode(std::string_view cell, const Type& type, Buffer& scratch) {
  switch (type.kind) {
    case Kind::kInteger:
      return Parsed(type, ParseInteger(cell), cell);
    case Kind::kFloat:
      return Value::Float(FloatOf(cell), type.single);
    case Kind::kDecimal:
    case Kind::kBytes:
      return Value::Of(type.kind, cell);
    case Kind::kDate: {
      const auto midnight = ParseTimestamp(cell);
      return Parsed(type, midnight ? std::optional(*midnight / kMicrosPerDay) : std::nullopt, cell);
    }
    case Kind::kTime:
      return Parsed(type, ParseTime(cell), cell);
    case Kind::kTimestamp:
      return Parsed(type, ParseTimestamp(cell), cell);
    case Kind::kUuid:
      return ParseUuid(cell, scratch) ? Value::Of(Kind::kUuid, scratch.view()) : Value::RawText(cell);
    default:
      return Value::RawText(cell);  // The server lets surrogates pass as UTF-8.
  }
}

bool Encode(const Value& value, const Type& type, Buffer& out) {
  if (value.kind == Kind::kFloat) {
    const double real = value.real == 0 ? 0 : value.real;  // The server stores no minus zero.
    std::memcpy(out.Extend(sizeof(real)), &real, sizeof(real));
  } else if (value.kind == Kind::kTime) {
    AppendTime(value.integer, type.scale, out);
  } else if (value.kind == Kind::kTimestamp) {
    AppendTimestamp(value.integer, type.scale, false, out);
  } else {
    AppendText(value, out);
  }
  // The cast that loads 64 bits would wrap a negative number around.
  return type.wire != kCounted || !value.bytes.starts_with('-');
}

}  // namespace

Codec TextCodec() { return {Decode, Encode}; }

void AppendFloatCell(std::string_view cell, Buffer& out) {
  constexpr std::size_t kLongest = 32;
  char* start = out.Room(kLongest);
  out.Keep(std::to_chars(start, start + kLongest, FloatOf(cell), std::chars_format::scientific).ptr);
}

}  // namespace dbsync::mysql
