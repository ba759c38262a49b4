#include "transfer/convert/mask.h"

#include "core/digest.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::convert {
namespace {

// 16 characters of base 32 fit narrow columns, and their 80 bits keep a billion values apart.
constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz234567";
constexpr std::size_t kHashLength = 16;
constexpr std::string_view kEmailDomain = "@example.invalid";

}  // namespace

void AppendCanonical(Value value, Buffer& out) {
  value.zoned = false;
  if (value.kind == Kind::kBool) value.kind = Kind::kInteger;
  if (value.kind == Kind::kFloat) return AppendPlainFloat(value.real, value.single, out);
  if (const auto number = value.kind == Kind::kDecimal ? Decimal::Parse(value.bytes) : std::nullopt) {
    return number->Trimmed().AppendTo(number->Trimmed().fraction.size(), out);
  }
  AppendText(value, out);
}

bool LooksHashed(const Value& value) {
  const std::string_view text = value.bytes;
  return text.size() >= kHashLength && text.find_first_not_of(kAlphabet) >= kHashLength &&
         (text.size() == kHashLength || text.substr(kHashLength) == kEmailDomain);
}

Value ApplyMask(const Mask& mask, const std::string& key, const Value& value, Buffer& scratch) {
  if (mask.kind == Mask::Kind::kValue) return Value::RawText(mask.value);
  if (mask.kind == Mask::Kind::kNull || value.kind == Kind::kNull) return {};
  scratch.Clear();
  AppendCanonical(value, scratch);
  const std::string_view digest = KeyedDigest(key, scratch.view());
  scratch.Clear();
  for (const char byte : digest.substr(0, kHashLength))
    scratch.Append(kAlphabet[static_cast<unsigned char>(byte) % 32U]);
  if (mask.kind == Mask::Kind::kEmail) scratch.Append(kEmailDomain);
  return Value::Of(Kind::kText, scratch.view());
}

}  // namespace dbsync::convert
