#include <bit>
#include <charconv>

#include "core/error.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/mysql/typed_json.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::mysql {
namespace {

static_assert(std::endian::native == std::endian::little, "float cells are little-endian");

double FloatOf(std::string_view cell) {
  double real = 0;
  if (cell.size() != sizeof(real)) throw Error(ErrorKind::kData, "the server sent a malformed value");
  std::memcpy(&real, cell.data(), sizeof(real));
  return real;
}

Value Decode(std::string_view cell, const Type& type, Buffer& scratch) {
  if (type.kind == Kind::kFloat) return Value::Float(FloatOf(cell), type.single);
  if (cell.empty() && IsEnumOrSet(type)) return {.kind = Kind::kText, .from_enum = true, .bytes = cell};
  if (type.wire == kTypedJson) cell = JsonText(cell);
  return type.wire == kLegacy ? LegacyText(cell) : ParseTextAs(cell, type, scratch);
}

bool Encode(const Value& value, const Type& type, Buffer& out) {
  if (value.kind == Kind::kFloat) {
    const double real = value.real == 0 ? 0 : value.real;  // The server stores no minus zero.
    std::memcpy(out.Extend(sizeof(real)), &real, sizeof(real));
  } else {
    AppendTextAs(value, type, out);
  }
  if (type.opaque && value.kind == Kind::kText && value.bytes.empty()) return value.from_enum || !RefusesBlank(type);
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

}  // namespace dbsync::drivers::mysql
