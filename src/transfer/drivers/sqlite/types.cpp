#include "transfer/drivers/sqlite/types.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/strings.h"

namespace dbsync::drivers::sqlite {
namespace {

/// The rules of "Datatypes In SQLite", section 3.1, in their order.
Affinity AffinityOf(const std::string& name) {
  if (HasSubstring(name, "int")) return kNumeric;
  if (HasSubstring(name, "char") || HasSubstring(name, "clob") || HasSubstring(name, "text")) return kText;
  if (HasSubstring(name, "blob") || name.empty()) return kNone;
  return HasSubstring(name, "real") || HasSubstring(name, "floa") || HasSubstring(name, "doub") ? kReal : kNumeric;
}

/// What people mean by the declaration.
Kind KindOf(const std::string& name, Affinity affinity) {
  if (name.starts_with("bool")) return Kind::kBool;
  if (name.starts_with("datetime") || name.starts_with("timestamp")) return Kind::kTimestamp;
  if (name == "date") return Kind::kDate;
  if (name.starts_with("time")) return Kind::kTime;
  if (name.starts_with("json")) return Kind::kJson;
  if (name == "uuid") return Kind::kUuid;
  if (name.starts_with("dec") || name.starts_with("numeric")) return Kind::kDecimal;
  if (HasSubstring(name, "int")) return Kind::kInteger;
  if (HasSubstring(name, "blob")) return Kind::kBytes;
  return affinity == kText ? Kind::kText : affinity == kReal ? Kind::kFloat : Kind::kNull;
}

std::string DecimalFor(const Type& foreign) {
  constexpr int kDigitsOfADouble = 15;
  if (foreign.precision == 0 || foreign.scale < 0 || foreign.scale > foreign.precision) return "text";
  // With no type, whole numbers are integers where they fit and text beyond.
  if (foreign.scale == 0) return foreign.precision <= 18 ? "integer" : "";
  return foreign.precision <= kDigitsOfADouble ? fmt::format("decimal({},{})", foreign.precision, foreign.scale)
                                               : "text";
}

std::string DeclarationFor(const Type& foreign) {
  switch (foreign.kind) {
    case Kind::kBool:
      return "boolean";
    case Kind::kInteger:
      return "integer";
    case Kind::kDecimal:
      return DecimalFor(foreign);
    case Kind::kFloat:
      return "real";
    case Kind::kBytes:
      return "blob";
    case Kind::kDate:
      return "date";
    case Kind::kTime:
      return "time";
    case Kind::kTimestamp:
      return "datetime";
    case Kind::kUuid:
      return "uuid";
    default:
      return "text";
  }
}

}  // namespace

Type TypeOf(std::string_view declared) {
  const std::string name = Lower(declared);
  const Affinity affinity = AffinityOf(name);
  Type type{.kind = KindOf(name, affinity), .family = kFamily, .name = name, .wire = affinity, .dynamic = true};
  if (type.kind == Kind::kTime) type.min = 0;
  if (type.kind == Kind::kTime) type.max = kMicrosPerDay;
  if (const std::size_t open = name.find('('); open != std::string::npos && type.kind == Kind::kDecimal) {
    char* end = nullptr;
    type.precision = static_cast<int>(std::strtol(name.c_str() + open + 1, &end, 10));
    const std::size_t comma = name.find(',');
    type.scale = comma == std::string::npos ? 0 : static_cast<int>(std::strtol(name.c_str() + comma + 1, &end, 10));
  }
  return type;
}

Type HomeFor(const Type& foreign) { return TypeOf(foreign.family == kFamily ? foreign.name : DeclarationFor(foreign)); }

}  // namespace dbsync::drivers::sqlite
