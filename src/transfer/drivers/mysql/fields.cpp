#include "transfer/drivers/mysql/fields.h"

#include <fmt/format.h>
#include <mysql.h>

#include "core/text.h"
#include "transfer/drivers/mysql/legacy_text.h"

namespace dbsync::drivers::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;

std::string Declare(const MYSQL_FIELD& field) {
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  const std::string zerofill = (field.flags & ZEROFILL_FLAG) != 0 ? " zerofill" : "";
  const std::string digits = fmt::format("({})", std::min(field.decimals, 6U));
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
      return (is_unsigned && field.type == MYSQL_TYPE_LONGLONG ? "bigint unsigned" : "bigint") + zerofill;
    case MYSQL_TYPE_YEAR:
      return "year";
    case MYSQL_TYPE_BIT:
      return fmt::format("bit({})", field.length);
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: {
      const unsigned long precision = field.length - (field.decimals > 0 ? 1 : 0) - (is_unsigned ? 0 : 1);
      return fmt::format("decimal({},{})", std::clamp<unsigned long>(precision, std::max(field.decimals, 1U), 65),
                         field.decimals) +
             zerofill;
    }
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_DATE:
      return "date";
    case MYSQL_TYPE_TIME:
      return "time" + digits;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return "datetime" + digits;
    case MYSQL_TYPE_JSON:
      return "json";
    default:
      if (field.charsetnr == kBinaryCharset && field.type != MYSQL_TYPE_NULL) return "longblob";
      return field.length == 0 || field.length > 4096 ? "longtext" : fmt::format("varchar({})", (field.length + 3) / 4);
  }
}

}  // namespace

void AllowForReplace(MYSQL_FIELD& field, std::string_view sql) {
  constexpr unsigned long kLongestKey = 3072;
  if (field.type != MYSQL_TYPE_VAR_STRING || field.length > kLongestKey) return;
  const std::string lower = text::Lower(sql);
  for (std::size_t at = lower.find("replace"); at != std::string::npos; at = lower.find("replace", at + 1))
    field.length = std::min(2 * field.length, kLongestKey);
}

Type TypeOf(const MYSQL_FIELD& field, const MYSQL_FIELD& unconverted, Flavour flavour) {
  const std::string declared = Declare(field);
  const MARIADB_CHARSET_INFO* charset = mariadb_get_charset_by_nr(unconverted.charsetnr);
  if (charset != nullptr && IsLegacyCharset(charset->csname)) return TypeOf(declared, charset->csname, flavour);
  Type type = TypeOf(declared, declared == "longblob" ? "" : "utf8mb4", flavour);
  if (type.kind == Kind::kText) type.wire = kConverted;  // The expression itself may have another character set.
  return type;
}

}  // namespace dbsync::drivers::mysql
