#include "transfer/drivers/mysql/typed_json.h"

#include <fmt/format.h>
#include <mysql.h>
#include <openssl/evp.h>

#include <cmath>
#include <map>
#include <sstream>
#include <vector>

#include "core/strings.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/model/calendar.h"
#include "transfer/model/decimal.h"
#include "transfer/model/json.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::mysql {
namespace {

// An index of 0 matches any value that is no array, so the path meets each scalar once, in the text's order.
// JSON_TABLE takes no subquery and no column of a grouped query, but does take them from a derived table.
std::string ScalarTypesOf(const std::string& sql, std::string_view text) {
  return fmt::format(
      "if({0} <> cast(convert({1} using utf8mb4) as json), (select if(max(json_type(dbsync_v) <> 'STRING'),"
      " concat(x'09', group_concat(cast(json_type(dbsync_v) as binary) order by dbsync_n separator ' ')), '')"
      " from (select {0} dbsync_doc limit 1) dbsync_document,"
      " json_table(dbsync_doc, '$**[0]' columns (dbsync_n for ordinality, dbsync_v json path '$')) dbsync_scalars"
      " where json_type(dbsync_v) not in"
      " ('OBJECT', 'ARRAY', 'NULL', 'BOOLEAN', 'INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL')), '')",
      sql, text);
}

/// A constant for a number in MySQL's JSON; empty if its parser, which makes doubles alone, will do.
std::string ExactNumber(const std::string& digits, double value, bool misreads_doubles) {
  constexpr std::size_t kAlwaysRead = 16;  // Fifteen digits and a point.
  if (digits.find_first_of("eE") != std::string::npos) return misreads_doubles ? digits : "";
  Buffer printed;
  AppendPlainFloat(std::abs(value), false, printed);
  if (!HasSubstring(printed.view(), ".")) printed.Append(".0");
  // Beyond these bounds a double is printed with an exponent.
  const bool is_double = printed.view() == std::string_view(digits).substr(digits.starts_with('-') ? 1 : 0) &&
                         (value == 0 || (std::abs(value) >= 1e-15 && std::abs(value) < 1e15));
  if (!is_double) return digits;
  return misreads_doubles && printed.size() > kAlwaysRead ? digits + "e0" : "";
}

struct Scalar {
  std::string constant;
  std::string column;  ///< If no constant has the scalar's type, the type of a column that gives it that.
};

std::string FromBase64(std::string text) {
  std::erase(text, '\n');
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  bytes.resize(static_cast<std::size_t>(std::max<std::ptrdiff_t>(size - std::ranges::count(text, '='), 0)));
  return bytes;
}

/// `text` is "base64:type", the protocol's number for the type, a colon and the bytes.
std::optional<Scalar> OpaqueScalar(std::string_view text) {
  constexpr std::string_view kPrefix = "base64:type";
  const std::size_t colon = text.find(':', kPrefix.size());
  if (!text.starts_with(kPrefix) || colon == std::string_view::npos) return std::nullopt;
  const std::string bytes = FromBase64(std::string(text.substr(colon + 1)));
  const std::string constant = "x'" + Hex(bytes) + "'";
  switch (text::ToInteger(text.substr(kPrefix.size(), colon - kPrefix.size())).value_or(0)) {
    case MYSQL_TYPE_VARCHAR:
      return Scalar{constant};
    case MYSQL_TYPE_BIT:
      return Scalar{"cast(" + constant + " as unsigned)", fmt::format("bit({})", 8 * bytes.size())};
    case MYSQL_TYPE_TINY_BLOB:
      return Scalar{constant, "tinyblob"};
    case MYSQL_TYPE_BLOB:
      return Scalar{constant, "blob"};
    case MYSQL_TYPE_MEDIUM_BLOB:
      return Scalar{constant, "mediumblob"};
    case MYSQL_TYPE_LONG_BLOB:
      return Scalar{constant, "longblob"};
    case MYSQL_TYPE_STRING:
      if (bytes.size() > UINT8_MAX) return std::nullopt;
      return Scalar{constant, fmt::format("binary({})", bytes.size())};
    default:
      return std::nullopt;
  }
}

std::optional<Scalar> TypedScalar(std::string_view type, std::string_view text, JsonFlaws flaws) {
  constexpr std::int64_t kLongTime = std::int64_t{32} * 3600 * kMicrosPerSecond;
  const auto cast = [&](std::string_view to) { return fmt::format("cast({} as {})", QuoteText(text), to); };
  if (type == "DATE") return Scalar{cast("date")};
  if (type == "DATETIME") return Scalar{cast("datetime(6)")};
  if (type == "TIME") {
    if (flaws.shortens_times && std::abs(ParseTime(text).value_or(kLongTime)) >= kLongTime) return std::nullopt;
    return Scalar{cast("time(6)")};
  }
  if (type == "TIMESTAMP") {
    // It has the clock of the session that stored it, which in UTC may be outside of the type's range.
    const bool in_range = text >= "1970-01-01 00:00:01" && text < "2038-01-19 03:14:08";
    if (!in_range && text != "0000-00-00 00:00:00.000000") return std::nullopt;
    return Scalar{cast("datetime(6)"), "timestamp(6)"};
  }
  return OpaqueScalar(text);
}

/// Passes constants through columns, with one JSON_TABLE for each type of column.
class Columns {
 public:
  /// SQL for the scalar, inside of `Select`.
  std::string Add(const Scalar& scalar) {
    if (scalar.column.empty()) return scalar.constant;
    std::vector<std::string>& constants = constants_[scalar.column];
    constants.push_back(scalar.constant);
    return fmt::format("json_extract(`{}`, '$.\"{}\"')", scalar.column, constants.size());
  }

  JsonExpression Select(const std::string& sql) const {
    if (constants_.empty()) return {sql};
    // Without the cast, MySQL 8.0.19 stores the aggregate by way of its text.
    const std::string tables = Join(constants_, ", ", [](const auto& column) {
      return fmt::format(
          "(select cast(json_objectagg(n, v) as json) `{0}` from json_table(json_array({1}), '$[*]'"
          " columns (n for ordinality, v {0} path '$' error on error)) t) `{0}`",
          column.first, Join(column.second, ","));
    });
    return {fmt::format("(select {} from {})", sql, tables), 2 * constants_.size()};
  }

 private:
  std::map<std::string, std::vector<std::string>> constants_;
};

}  // namespace

// Printing a document is most of the cost of reading it, and only a variable spares a second print. The patterns match
// every typed scalar's text, so that most documents are not parsed.
std::string TypedJsonCell(const std::string& sql) {
  return fmt::format(
      "concat(@dbsync_json := cast({} as binary), if(@dbsync_json like '%-__-__\"%' or"
      " @dbsync_json like '%.______\"%' or locate('\"base64:type', @dbsync_json), {}, ''))",
      sql, ScalarTypesOf(sql, "@dbsync_json"));
}

std::string ScalarTypes(const std::string& sql) { return ScalarTypesOf(sql, sql); }

std::string HasTypedScalars(const std::string& sql) { return "locate(x'09', " + TypedJsonCell(sql) + ") > 0"; }

std::optional<JsonExpression> RebuildJson(std::string_view cell, JsonFlaws flaws) {
  const std::string_view text = JsonText(cell);
  std::vector<JsonPatch> patches = PatchJsonFractions(text, [&](const std::string& digits, double value) {
    return ExactNumber(digits, value, flaws.misreads_doubles);
  });
  Columns columns;
  if (text.size() < cell.size()) {
    std::istringstream types{std::string(cell.substr(text.size()))};
    std::string type;
    bool is_exact = true;
    const std::vector<JsonPatch> scalars = PatchJsonStrings(text, [&](const std::string& string) {
      if (types >> type && type == "STRING") return std::string();
      const auto scalar = types ? TypedScalar(type, string, flaws) : std::nullopt;
      is_exact = is_exact && scalar;
      return scalar ? columns.Add(*scalar) : "";
    });
    if (!is_exact || types >> type) return std::nullopt;
    patches.insert(patches.end(), scalars.begin(), scalars.end());
  }
  if (patches.empty()) return JsonExpression();
  const auto arguments = [](const JsonPatch& patch) { return QuoteText(patch.path) + "," + patch.value; };
  return columns.Select(fmt::format("json_replace({},{})", QuoteText(text), Join(patches, ",", arguments)));
}

}  // namespace dbsync::drivers::mysql
