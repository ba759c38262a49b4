#include "transfer/drivers/mysql/types.h"

#include <fmt/format.h>

#include <map>
#include <regex>

#include <array>
#include <cstdlib>

#include "core/strings.h"
#include "transfer/drivers/mysql/legacy_text.h"
#include "transfer/drivers/mysql/statement_text.h"
#include "transfer/model/calendar.h"

namespace dbsync::drivers::mysql {
namespace {

struct Sized {
  std::string_view name;
  unsigned bits;
};
constexpr std::array<Sized, 5> kIntegers = {
    {{"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}}};
constexpr std::array<Sized, 4> kLengths = {{{"tiny", 8}, {"", 16}, {"medium", 24}, {"long", 32}}};
constexpr std::int64_t kLongestTime = std::int64_t{839} * 3600 * kMicrosPerSecond - 1;

struct Declaration {
  std::string base;
  int first = 0;  ///< The numbers in parentheses.
  int second = 0;
  bool is_unsigned = false;
  bool zerofill = false;

  explicit Declaration(std::string_view text) : base(Lower(text.substr(0, text.find_first_of("( ")))) {
    if (base == "enum" || base == "set") return;
    const std::string rest(text.substr(base.size()));
    char* end = nullptr;
    if (rest.starts_with('(')) first = static_cast<int>(std::strtol(rest.c_str() + 1, &end, 10));
    if (end != nullptr && *end == ',') second = static_cast<int>(std::strtol(end + 1, nullptr, 10));
    is_unsigned = HasSubstring(rest, "unsigned");
    zerofill = HasSubstring(rest, "zerofill");
  }
};

Type IntegerType(unsigned bits, bool is_unsigned, int wire) {
  if (bits == 64 && is_unsigned) return {.kind = Kind::kDecimal, .wire = wire, .precision = 20, .scale = 0};
  const auto max = static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - bits + (is_unsigned ? 0 : 1)));
  return {.kind = Kind::kInteger, .wire = wire, .min = is_unsigned ? 0 : -max - 1, .max = max};
}

std::optional<Type> NumberOrMoment(const Declaration& declared) {
  const std::string& base = declared.base;
  const int wire = declared.zerofill ? kDisplayed : kPlain;
  for (const auto& [name, bits] : kIntegers) {
    if (base == name) return IntegerType(bits, declared.is_unsigned, wire);
  }
  if (base == "bit") return IntegerType(static_cast<unsigned>(std::clamp(declared.first, 1, 64)), true, kCounted);
  // The server takes a year below 100 for one in this century or the last.
  if (base == "year") return Type{.kind = Kind::kInteger, .wire = kCounted, .min = 0, .max = 2155, .opaque = true};
  if (base == "decimal")
    return Type{.kind = Kind::kDecimal, .wire = wire, .precision = declared.first, .scale = declared.second};
  if (base == "float" || base == "double")
    return Type{.kind = Kind::kFloat, .single = base == "float", .opaque = declared.first > 0};
  if (base == "date")
    return Type{.kind = Kind::kDate, .min = kFirstCommonDay, .max = kLastCommonDay, .has_zero_dates = true};
  if (base == "time")
    return Type{.kind = Kind::kTime, .min = -kLongestTime, .max = kLongestTime, .scale = declared.first};
  if (base != "datetime" && base != "timestamp") return std::nullopt;
  return Type{.kind = Kind::kTimestamp,
              .min = kFirstCommonDay * kMicrosPerDay,
              .max = (kLastCommonDay + 1) * kMicrosPerDay - 1,
              .scale = declared.first,
              .zoned = base == "timestamp",
              .has_zero_dates = true};
}

Type StringType(const Declaration& declared, std::string_view charset, Flavour flavour) {
  const std::string& base = declared.base;
  if (base == "uuid") return {.kind = Kind::kUuid, .wire = kConverted};
  if (base == "inet4" || base == "inet6") return {.kind = Kind::kOther, .wire = kConverted, .opaque = true};
  if (base == "json") {
    if (flavour == Flavour::kMariaDb) return {.kind = Kind::kJson};
    return {.kind = Kind::kJson, .wire = kConverted, .precision = 17, .normalised = true};
  }
  const bool binary = charset.empty() || charset == "binary";
  const bool utf8 = charset.starts_with("utf8");
  Type type{.kind = binary ? Kind::kBytes : Kind::kText, .wire = binary || utf8 ? kPlain : kConverted};
  if (IsLegacyCharset(charset)) type.wire = kLegacy;
  std::int64_t& limit = binary ? type.max_bytes : type.max_chars;
  if (base.ends_with("char") || base.ends_with("binary")) limit = declared.first;
  for (const auto& [prefix, bits] : kLengths) {
    if (base == std::string(prefix) + (binary ? "blob" : "text") && bits < 32)
      (utf8 ? type.max_bytes : limit) = (1L << bits) - 1;
  }
  type.padded = base == "char" || base == "binary";
  type.no_emoji = utf8 && charset != "utf8mb4";
  type.opaque = base == "enum" || base == "set";  // Labels match in any case, and numbers choose by position.
  return type;
}

std::string DecimalFor(const Type& foreign) {
  const int scale = std::max(foreign.scale, 0);
  const int precision = std::max(foreign.precision - foreign.scale, 0) + scale;
  if (foreign.precision == 0) return "decimal(65,30)";
  return precision > 65 || scale > 30 ? "longtext" : fmt::format("decimal({},{})", precision, scale);
}

std::string IntegerFor(const Type& foreign) {
  for (const auto& [name, bits] : kIntegers) {
    const Type type = IntegerType(bits, false, kPlain);
    if (bits != 24 && type.min <= foreign.min && foreign.max <= type.max) return std::string(name);
  }
  return "bigint";
}

std::string DeclarationFor(const Type& foreign) {
  constexpr std::int64_t kLongestVarchar = 16'383;
  switch (foreign.kind) {
    case Kind::kBool:
      return "tinyint(1)";
    case Kind::kInteger:
      return IntegerFor(foreign);
    case Kind::kDecimal:
      return DecimalFor(foreign);
    case Kind::kFloat:
      return foreign.single ? "float" : "double";
    case Kind::kBytes:
      return "longblob";
    case Kind::kDate:
      return "date";
    case Kind::kTime:
    case Kind::kTimestamp:
      return (foreign.kind == Kind::kTime ? "time" : "datetime") +
             (foreign.scale > 0 ? fmt::format("({})", foreign.scale) : "");
    case Kind::kUuid:
      return "char(36)";
    case Kind::kJson:
      return "json";
    default:
      if (foreign.max_chars == 0 || foreign.max_chars > kLongestVarchar || foreign.dynamic) return "longtext";
      return fmt::format("varchar({})", foreign.max_chars);
  }
}

}  // namespace

Type TypeOf(std::string_view declared, std::string_view charset, Flavour flavour) {
  const Declaration declaration(declared);
  Type type = NumberOrMoment(declaration).value_or(StringType(declaration, charset, flavour));
  type.family = kFamily;
  type.name = declared;
  // MySQL 8 leaves out an integer's display width, which means nothing.
  if (declaration.base.ends_with("int") && !declaration.zerofill && declared != "tinyint(1)") {
    type.name = declaration.base + (declaration.is_unsigned ? " unsigned" : "");
  }
  if (type.kind == Kind::kText && charset != "utf8mb4") type.name += fmt::format(" character set {}", charset);
  return type;
}

Type HomeFor(const Type& foreign, Flavour flavour) {
  const bool only_mariadb = foreign.kind == Kind::kUuid || foreign.kind == Kind::kOther;
  if (foreign.family == kFamily && foreign.kind != Kind::kJson && (flavour == Flavour::kMariaDb || !only_mariadb))
    return foreign;
  const std::string declared = DeclarationFor(foreign);
  return TypeOf(declared, declared == "longblob" ? "" : "utf8mb4", flavour);
}

bool IsLargeObject(const Type& type) {
  const std::string base = Declaration(type.name).base;
  return base.ends_with("text") || base.ends_with("blob") || base == "json";
}

bool IsEnumOrSet(const Type& type) { return type.name.starts_with("enum(") || type.name.starts_with("set("); }

bool RefusesBlank(const Type& type) {
  if (!type.name.starts_with("enum(")) return false;
  return std::ranges::none_of(SplitGroup(type.name), [](const Tokens& label) { return label.front() == "''"; });
}

std::vector<std::string> LabelsOf(const Type& type) {
  std::vector<std::string> labels;
  if (!IsEnumOrSet(type)) return labels;
  const std::string_view list = type.name;
  bool is_inside = false;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!is_inside) {
      if ((is_inside = list[i] == '\'')) labels.emplace_back();
    } else if (list[i] == '\\') {
      const char letter = list[++i];
      labels.back() += letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == '0' ? '\0' : letter;
    } else if (list[i] != '\'' || list.substr(i, 2) == "''") {
      labels.back() += list[list[i] == '\'' ? i++ : i];
    } else {
      is_inside = false;
    }
  }
  return labels;
}

std::optional<Type> TypeNamed(const std::string& name, Flavour flavour) {
  static const std::map<std::string, std::string> synonyms = {{"bool", "tinyint(1)"},
                                                              {"boolean", "tinyint(1)"},
                                                              {"integer", "int"},
                                                              {"integer unsigned", "int unsigned"},
                                                              {"double precision", "double"},
                                                              {"char", "char(1)"}};
  static const std::regex strings(R"((var)?char\(\d+\)|(tiny|medium|long)?text|json)");
  static const std::regex other(
      R"((tiny|small|medium|big)?int(\(\d+\))?( unsigned)?|decimal\(\d+(,\d+)?\)|float|double|date|year|)"
      R"((time|datetime|timestamp)(\([0-6]\))?|(var)?binary\(\d+\)|(tiny|medium|long)?blob|bit\(\d+\))");
  std::string declared = text::ReplaceAll(text::ReplaceAll(Lower(name), ", ", ","), "numeric", "decimal");
  if (synonyms.contains(declared)) declared = synonyms.at(declared);
  if (std::regex_match(declared, strings)) return TypeOf(declared, "utf8mb4", flavour);
  if (std::regex_match(declared, other) || (declared == "uuid" && flavour == Flavour::kMariaDb))
    return TypeOf(declared, "", flavour);
  return std::nullopt;
}

}  // namespace dbsync::drivers::mysql
