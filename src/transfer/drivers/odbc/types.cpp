#include "transfer/drivers/odbc/types.h"

#include <fmt/format.h>
#include <sqlext.h>

#include <cstdlib>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/calendar.h"

namespace dbsync::drivers::odbc {
namespace {

/// "timestamp(3) without time zone" is a "timestamp".
std::string BareName(const std::string& name) {
  std::string bare = Lower(name);
  if (HasSubstring(bare, "(") && HasSubstring(bare, ")"))
    bare.erase(bare.find('('), bare.rfind(')') + 1 - bare.find('('));
  for (const char* suffix : {" without time zone", " unsigned", " /*"}) bare = bare.substr(0, bare.find(suffix));
  return bare;
}

Type Integer(unsigned bits, const std::string& name) {
  const bool is_unsigned = HasSubstring(Lower(name), "unsigned") || BareName(name) == "bit";
  if (bits == 64 && is_unsigned) return {.kind = Kind::kDecimal, .precision = 20, .scale = 0};
  const auto max = static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - bits + (is_unsigned ? 0 : 1)));
  return {.kind = Kind::kInteger, .min = is_unsigned ? 0 : -max - 1, .max = max};
}

int IntegerFor(const Type& foreign) {
  const auto holds = [&](std::int64_t max) { return foreign.min >= -max - 1 && foreign.max <= max; };
  return holds(INT16_MAX) ? SQL_SMALLINT : holds(INT32_MAX) ? SQL_INTEGER : SQL_BIGINT;
}

}  // namespace

Declaration Declaration::Parse(int sql_type, std::string_view name) {
  Declaration declared{.sql_type = sql_type, .name = std::string(name), .digits = -1};
  const std::size_t open = name.find('(');
  if (open == std::string_view::npos) return declared;
  char* end = nullptr;
  declared.size = std::strtol(declared.name.c_str() + open + 1, &end, 10);
  const bool is_moment = HasSubstring(Lower(name.substr(0, open)), "time");
  declared.digits = static_cast<int>(is_moment ? declared.size : *end == ',' ? std::strtol(end + 1, nullptr, 10) : 0);
  return declared;
}

Types::Types(const Quirks& quirks, std::string_view product, const TextRows& offered)
    : quirks_(quirks), family_(quirks.embedded ? sqlite::kFamily : fmt::format("odbc {}", product)) {
  for (const TypeQuirk& type : quirks.types) offers_.emplace(type.sql_type, Offer{std::string(type.name)});
  // The driver lists the closest match first.
  for (const TextRow& row : offered)
    offers_.emplace(row.Number(1), Offer{Lower(row[0]), row.Number(2), quirks.engine || !row[5].empty()});
}

Type Types::Moment(const Declaration& declared) const {
  constexpr int kMicroDigits = 6;
  const int usual = quirks_.has_nan || !quirks_.engine ? kMicroDigits : 0;  // What is written is read back.
  Type type{.kind = Kind::kTimestamp,
            .scale = declared.digits < 0 ? usual : std::min(declared.digits, kMicroDigits),
            .zoned = declared.sql_type == kInstant};
  if (declared.sql_type == SQL_TYPE_TIME) {
    type.kind = Kind::kTime;
    if (!quirks_.long_times) type.min = 0;
    if (!quirks_.long_times) type.max = kMicrosPerDay;
    return type;
  }
  if (declared.sql_type == SQL_TYPE_DATE) type.kind = Kind::kDate;
  const std::int64_t day = type.kind == Kind::kDate ? 1 : kMicrosPerDay;
  if (!quirks_.has_nan) type.min = kFirstCommonDay * day;
  if (!quirks_.has_nan) type.max = (kLastCommonDay + 1) * day - 1;
  return type;
}

Type Types::Plain(const Declaration& declared) const {
  switch (declared.sql_type) {
    case SQL_BIT:
      return {.kind = Kind::kBool};
    case SQL_TINYINT:  // Some products' tinyint is unsigned and does not say so.
    case SQL_SMALLINT:
      return Integer(16, declared.sql_type == SQL_TINYINT ? "" : declared.name);
    case SQL_INTEGER:
    case SQL_BIGINT:
      return Integer(declared.sql_type == SQL_INTEGER ? 32 : 64, declared.name);
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      return {.kind = Kind::kDecimal, .precision = static_cast<int>(declared.size), .scale = declared.digits};
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
      return {.kind = Kind::kFloat, .single = declared.sql_type == SQL_REAL};
    case SQL_CHAR:
    case SQL_WCHAR:
      return {.kind = Kind::kText, .max_chars = declared.size, .padded = true};
    case SQL_VARCHAR:
    case SQL_WVARCHAR:
    case SQL_LONGVARCHAR:
    case SQL_WLONGVARCHAR:  // Drivers also call types text whose size counts something else, such as interval(2).
      return {.kind = Kind::kText, .max_chars = HasSubstring(Lower(declared.name), "char") ? declared.size : 0};
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
      return {.kind = Kind::kBytes,
              .max_bytes = declared.size,
              .padded = BareName(declared.name) == "binary" && declared.size > 0};
    case SQL_TYPE_DATE:
    case SQL_TYPE_TIME:
    case SQL_TYPE_TIMESTAMP:
    case kInstant:
      return Moment(declared);
    case SQL_GUID:
    case kPickyUuid:
      return {.kind = Kind::kUuid};
    case kJson:
    case kNormalJson:
      return {.kind = Kind::kJson, .normalised = declared.sql_type == kNormalJson};
    default:
      return {.kind = Kind::kOther};
  }
}

Type Types::Of(const Declaration& declared) const {
  if (quirks_.embedded) return sqlite::TypeOf(declared.name);
  const std::string bare = BareName(declared.name);
  const auto quirk = std::ranges::find_if(quirks_.types, [&](const TypeQuirk& type) { return type.name == bare; });
  Declaration corrected = declared;
  if (quirk != quirks_.types.end()) corrected.sql_type = quirk->sql_type;
  if (bare.ends_with("[]")) corrected.sql_type = SQL_UNKNOWN_TYPE;
  Type type = Plain(corrected);
  type.family = family_;
  type.name = Lower(declared.name);
  type.wire = quirk == quirks_.types.end() ? 0 : static_cast<int>(quirk - quirks_.types.begin()) + 1;
  type.has_nan = quirks_.has_nan;
  type.no_nul = quirks_.no_nul;
  return type;
}

TypeQuirk Types::QuirkOf(const Type& type) const {
  if (type.kind == Kind::kOther) return {.read = quirks_.as_text};
  return type.wire == 0 || type.dynamic ? TypeQuirk() : quirks_.types.at(static_cast<std::size_t>(type.wire) - 1);
}

std::optional<Type> Types::Make(int sql_type, const std::string& sizes, std::int64_t size) const {
  const auto found = offers_.find(sql_type);
  if (found == offers_.end() || (found->second.size > 0 && size > found->second.size)) return std::nullopt;
  return Of(Declaration::Parse(
      sql_type, found->second.name + (sizes.empty() || !found->second.takes_sizes ? "" : "(" + sizes + ")")));
}

std::optional<Type> Types::Closest(const Type& foreign, std::int64_t room) const {
  const int scale = std::max(foreign.scale, 0);
  const int precision = std::max(foreign.precision - foreign.scale, 0) + scale;
  switch (foreign.kind) {
    case Kind::kBool:
      return Make(SQL_BIT);
    case Kind::kInteger:
      return offers_.contains(IntegerFor(foreign)) ? Make(IntegerFor(foreign)) : Make(SQL_NUMERIC, "19,0", 19);
    case Kind::kDecimal:
      if (foreign.precision > 0) return Make(SQL_NUMERIC, fmt::format("{},{}", precision, scale), precision);
      if (quirks_.any_decimal.empty()) return std::nullopt;
      return Of(Declaration::Parse(SQL_NUMERIC, quirks_.any_decimal));
    case Kind::kFloat:
      return Make(foreign.single ? SQL_REAL : SQL_DOUBLE);
    case Kind::kBytes:
      return room > 0 ? Make(SQL_VARBINARY, std::to_string(room)) : Make(SQL_LONGVARBINARY);
    case Kind::kDate:
      return Make(SQL_TYPE_DATE);
    case Kind::kTime:  // One that takes no precision may have no fraction.
      if (offers_.contains(SQL_TYPE_TIME) && !offers_.at(SQL_TYPE_TIME).takes_sizes) return Make(SQL_VARCHAR, "20");
      return Make(SQL_TYPE_TIME, std::to_string(scale));
    case Kind::kTimestamp:  // A timestamp type that ends in 2038 cannot hold every instant.
      return Make(foreign.zoned && quirks_.has_nan ? int{kInstant} : SQL_TYPE_TIMESTAMP, std::to_string(scale));
    case Kind::kUuid:
      return offers_.contains(SQL_GUID) ? Make(SQL_GUID) : Make(SQL_VARCHAR, "36");
    case Kind::kJson:
      return Make(foreign.normalised ? kNormalJson : kJson);
    default:
      constexpr std::int64_t kLongestVarchar = 255;  // Longer ones soon reach the limits on a row's size.
      if (foreign.max_chars == 0 || foreign.max_chars > (room > 0 ? room : kLongestVarchar)) return std::nullopt;
      return Make(SQL_VARCHAR, std::to_string(foreign.max_chars));
  }
}

Type Types::HomeFor(const Type& foreign, std::int64_t room) const {
  if (quirks_.embedded) return sqlite::HomeFor(foreign);
  std::optional<Type> home = Closest(foreign, room);
  if (!home) home = room > 0 ? Make(SQL_VARCHAR, std::to_string(room)) : Make(SQL_LONGVARCHAR);
  if (home) return *home;
  throw Error(ErrorKind::kData, fmt::format("the ODBC driver offers no type that holds {}", foreign.name),
              "Create the table yourself.");
}

}  // namespace dbsync::drivers::odbc
