#include <cmath>

#include "transfer/drivers/odbc/types.h"
#include "transfer/model/decimal.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::odbc {
namespace {

bool Encode(const Value& value, const Type& type, Buffer& out) {
  if (value.kind == Kind::kFloat && std::isfinite(value.real)) {
    // A single float has its double's digits, as servers compare it as one. Only those with NaN keep a minus zero.
    constexpr std::size_t kLongest = 32;
    char* start = out.Room(kLongest);
    out.Keep(std::to_chars(start, start + kLongest, value.real == 0 && !type.has_nan ? 0 : value.real).ptr);
  } else if (value.kind == Kind::kBool) {
    AppendInteger(value.integer, out);
  } else {
    AppendTextAs(value, type, out);
  }
  return true;
}

/// Drivers write "007.50" and ".5", and "1.5" where the type has two decimals.
void AppendDecimal(std::string_view text, const Type& type, Buffer& out) {
  if (text.starts_with('-')) {
    out.Append('-');
    text.remove_prefix(1);
  }
  text.remove_prefix(std::min(text.find_first_not_of('0'), text.size()));
  if (text.empty() || text.front() == '.') out.Append('0');
  out.Append(text);
  if (type.has_nan || type.precision == 0 || type.scale <= 0) return;
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) out.Append('.');
  const std::size_t decimals = point == std::string_view::npos ? 0 : text.size() - point - 1;
  for (auto written = static_cast<int>(decimals); written < type.scale; ++written) out.Append('0');
}

}  // namespace

Codec TextCodec() { return {ParseTextAs, Encode}; }

void AppendCell(std::string_view text, const Type& type, Buffer& out) {
  switch (type.kind) {
    case Kind::kDecimal:
      return AppendDecimal(text, type, out);
    case Kind::kDate:
      return out.Append(text.substr(0, text.find(" 00:00:00")));
    case Kind::kText:
      return out.Append(type.padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text);
    case Kind::kInteger:
    case Kind::kFloat:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kUuid: {
      Buffer scratch;
      Encode(ParseTextAs(text, type, scratch), type, out);
      return;
    }
    default:
      return out.Append(text);
  }
}

}  // namespace dbsync::drivers::odbc
