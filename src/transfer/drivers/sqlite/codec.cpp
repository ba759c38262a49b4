#include <bit>
#include <cmath>

#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::sqlite {
namespace {

/// Would a numeric column turn this text into a number?
bool LooksNumeric(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n\v\f\r";
  const auto skip = [&](std::string_view allowed, std::size_t most = std::string_view::npos) {
    const std::size_t count = std::min({text.find_first_not_of(allowed), text.size(), most});
    text.remove_prefix(count);
    return count;
  };
  skip(kBlanks);
  skip("+-", 1);
  std::size_t digits = skip("0123456789");
  if (skip(".", 1) > 0) digits += skip("0123456789");
  if (digits == 0) return false;
  if (skip("eE", 1) > 0) {
    skip("+-", 1);
    if (skip("0123456789") == 0) return false;
  }
  skip(kBlanks);
  return text.empty();
}

bool Become(Value& value, Kind kind) {
  static const Type integer{.kind = Kind::kInteger};
  static const Type real{.kind = Kind::kFloat, .has_nan = true};
  thread_local LosslessCast caster;
  Value fitted = value;
  if (!caster.Fit(fitted, kind == Kind::kInteger ? integer : real)) return false;
  if (kind == Kind::kFloat && std::isnan(fitted.real)) return false;  // SQLite would store NULL.
  value = fitted;
  return true;
}

/// Makes the number that the column would store, if that is the same number.
bool BecomeNumber(Value& value, int affinity) {
  if (affinity == kReal) {
    if (!Become(value, Kind::kFloat)) return false;
    if (value.real == 0) value.real = 0;  // A minus zero is stored as the integer.
    return true;
  }
  const bool stays_real = value.kind == Kind::kFloat && (affinity == kNone || value.real == -0x1p63);
  return (!stays_real && Become(value, Kind::kInteger)) || Become(value, Kind::kFloat);
}

Value Decode(std::string_view cell, const Type& /*type*/, Buffer& /*scratch*/) {
  const std::string_view bytes = cell.substr(1);
  switch (cell.front()) {
    case kIntegerClass:
      return Value::Of(Kind::kInteger, LoadBigEndian<std::int64_t>(bytes.data()));
    case kRealClass:
      return Value::Float(std::bit_cast<double>(LoadBigEndian<std::uint64_t>(bytes.data())));
    case kTextClass:
      return Value::RawText(bytes);
    default:
      return Value::Of(Kind::kBytes, bytes);
  }
}

bool Encode(const Value& given, const Type& type, Buffer& out) {
  Value value = given;
  if (value.kind == Kind::kBool) value.kind = Kind::kInteger;
  if (value.kind == Kind::kUuid && type.kind == Kind::kBytes) value.kind = Kind::kBytes;
  const bool converts = type.wire == kNumeric || type.wire == kReal;
  const bool number = value.kind == Kind::kInteger || value.kind == Kind::kFloat || value.kind == Kind::kDecimal;
  if (number ? type.wire != kText : converts && value.kind == Kind::kText && LooksNumeric(value.bytes)) {
    // NaN stays as that word, which no column converts.
    const bool nan = value.kind == Kind::kFloat ? std::isnan(value.real) : value.bytes == "NaN";
    if (!nan && BecomeNumber(value, type.wire)) {
      AppendStored(value, out);
      return true;
    }
    if (!nan && converts) return false;
  }
  out.Append(value.kind == Kind::kBytes ? kBlobClass : kTextClass);
  AppendText(value, out);
  return true;
}

}  // namespace

void AppendStored(const Value& value, Buffer& out) {
  if (value.kind == Kind::kInteger) {
    out.Append(kIntegerClass);
    out.AppendBigEndian(value.integer);
  } else if (value.kind == Kind::kFloat) {
    out.Append(kRealClass);
    out.AppendBigEndian(std::bit_cast<std::uint64_t>(value.real));
  } else {
    out.Append(value.kind == Kind::kBytes ? kBlobClass : kTextClass);
    out.Append(value.bytes);
  }
}

Codec TaggedCodec() { return {Decode, Encode}; }

}  // namespace dbsync::drivers::sqlite
