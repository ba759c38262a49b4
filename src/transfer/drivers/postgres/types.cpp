#include "transfer/drivers/postgres/types.h"

#include <fmt/format.h>

namespace dbsync::drivers::postgres {
namespace {

/// Lengths and precisions are stored plus the size of a value's header.
constexpr int kHeaderSize = 4;

template <typename Integer>
Type IntegerType() {
  return {
      .kind = Kind::kInteger, .min = std::numeric_limits<Integer>::min(), .max = std::numeric_limits<Integer>::max()};
}

Type NumericType(int modifier) {
  Type type{.kind = Kind::kDecimal, .has_nan = true};
  if (modifier < kHeaderSize) return type;
  type.precision = (modifier - kHeaderSize) / 65'536;
  type.scale = (modifier - kHeaderSize + 1024) % 2048 - 1024;  // 11 bits with a sign.
  return type;
}

Type Shape(std::int64_t oid, int modifier) {
  const int digits = modifier < 0 ? 6 : modifier;
  const std::int64_t length = std::max(modifier - kHeaderSize, 0);
  switch (oid) {
    case kBoolOid:
      return {.kind = Kind::kBool};
    case kInt2Oid:
      return IntegerType<std::int16_t>();
    case kInt4Oid:
      return IntegerType<std::int32_t>();
    case kInt8Oid:
      return IntegerType<std::int64_t>();
    case kNumericOid:
      return NumericType(modifier);
    case kFloat4Oid:
    case kFloat8Oid:
      return {.kind = Kind::kFloat, .single = oid == kFloat4Oid, .has_nan = true};
    case kTextOid:
    case kVarcharOid:
    case kBpcharOid:
      return {.kind = Kind::kText, .max_chars = length, .padded = oid == kBpcharOid && length > 0, .no_nul = true};
    case kByteaOid:
      return {.kind = Kind::kBytes};
    case kDateOid:
      return {.kind = Kind::kDate};
    case kTimeOid:
      return {.kind = Kind::kTime, .min = 0, .max = kMicrosPerDay, .scale = digits};
    case kTimestampOid:
    case kTimestamptzOid:
      return {.kind = Kind::kTimestamp, .scale = digits, .zoned = oid == kTimestamptzOid};
    case kUuidOid:
      return {.kind = Kind::kUuid};
    case kJsonOid:
    case kJsonbOid:
      return {.kind = Kind::kJson, .no_nul = true, .normalised = oid == kJsonbOid};
    default:
      return {.kind = Kind::kOther, .no_nul = true, .opaque = true};
  }
}

Type IntegerFor(const Type& foreign) {
  for (const auto& [oid, name] : {std::pair(kInt2Oid, "smallint"), std::pair(kInt4Oid, "integer")}) {
    Type type = TypeOf(oid, -1, name);
    if (type.min <= foreign.min && foreign.max <= type.max) return type;
  }
  return TypeOf(kInt8Oid, -1, "bigint");
}

Type NumericFor(const Type& foreign) {
  if (foreign.precision == 0 || foreign.scale < 0 || foreign.scale > foreign.precision)
    return TypeOf(kNumericOid, -1, "numeric");
  return TypeOf(kNumericOid, foreign.precision * 65'536 + foreign.scale + kHeaderSize,
                fmt::format("numeric({},{})", foreign.precision, foreign.scale));
}

}  // namespace

Type TypeOf(std::int64_t oid, int modifier, std::string name) {
  Type type = Shape(oid, modifier);
  type.family = kFamily;
  type.name = std::move(name);
  type.wire = type.kind == Kind::kOther ? kTextOid : static_cast<int>(oid);
  return type;
}

void SetLengthUnit(Type& type, bool bytes) { type.max_bytes = bytes ? type.max_chars : 0; }

Type HomeFor(const Type& foreign) {
  constexpr std::int64_t kLongestVarchar = 10'485'760;
  switch (foreign.kind) {
    case Kind::kBool:
      return TypeOf(kBoolOid, -1, "boolean");
    case Kind::kInteger:
      return IntegerFor(foreign);
    case Kind::kDecimal:
      return NumericFor(foreign);
    case Kind::kFloat:
      return foreign.single ? TypeOf(kFloat4Oid, -1, "real") : TypeOf(kFloat8Oid, -1, "double precision");
    case Kind::kBytes:
      return TypeOf(kByteaOid, -1, "bytea");
    case Kind::kDate:
      return TypeOf(kDateOid, -1, "date");
    case Kind::kTime:
      return foreign.min < 0 ? TypeOf(0, -1, "interval") : TypeOf(kTimeOid, -1, "time without time zone");
    case Kind::kTimestamp:
      return foreign.zoned ? TypeOf(kTimestamptzOid, -1, "timestamp with time zone")
                           : TypeOf(kTimestampOid, -1, "timestamp without time zone");
    case Kind::kUuid:
      return TypeOf(kUuidOid, -1, "uuid");
    case Kind::kJson:
      return foreign.normalised ? TypeOf(kJsonbOid, -1, "jsonb") : TypeOf(kJsonOid, -1, "json");
    default:
      if (foreign.max_chars == 0 || foreign.max_chars > kLongestVarchar || foreign.dynamic)
        return TypeOf(kTextOid, -1, "text");
      return TypeOf(kVarcharOid, static_cast<int>(foreign.max_chars) + kHeaderSize,
                    fmt::format("character varying({})", foreign.max_chars));
  }
}

}  // namespace dbsync::drivers::postgres
