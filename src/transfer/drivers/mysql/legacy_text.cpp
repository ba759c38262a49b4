#include "transfer/drivers/mysql/legacy_text.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"

namespace dbsync::drivers::mysql {
namespace {

std::string Utf8Bytes(const std::string& sql) { return fmt::format("cast(convert({} using utf8mb4) as binary)", sql); }

std::string_view HexIn(std::string_view cell) { return cell.substr(1, cell.find(':') - 1); }

}  // namespace

bool IsLegacyCharset(std::string_view charset) {
  return !charset.empty() && charset != "binary" && charset != "latin1" && charset != "ucs2" &&
         !charset.starts_with("utf");
}

std::string CharsetOf(const Type& type) { return type.name.substr(type.name.rfind(' ') + 1); }

std::string LegacyCell(const std::string& sql, const Type& type) {
  return fmt::format(
      "if(cast(convert(convert({0} using utf8mb4) using {1}) as binary) <=> cast({0} as binary), {2},"
      " concat(x'ff', cast(hex({0}) as binary), x'3a', {2}))",
      sql, CharsetOf(type), Utf8Bytes(sql));
}

// The server puts a question mark for what it cannot map. No character set has that byte inside a longer character.
std::string LegacyTextSql(const std::string& sql, const Type& type) {
  const auto marks = [](const std::string& bytes) {
    return fmt::format("length({0}) - length(replace({0}, x'3f', ''))", bytes);
  };
  return fmt::format("if({} = {}, {}, {})", marks("cast(" + sql + " as binary)"), marks(Utf8Bytes(sql)), Utf8Bytes(sql),
                     LegacyCell(sql, type));
}

Value LegacyText(std::string_view cell) {
  if (!HasOwnBytes(cell)) return Value::RawText(cell);
  const std::string_view hex = HexIn(cell);
  const std::string_view utf8 = cell.substr(cell.find(':') + 1);
  std::ptrdiff_t marks = 0;
  for (std::size_t at = 0; at < hex.size(); at += 2) marks += hex.substr(at, 2) == "3F" ? 1 : 0;
  if (std::ranges::count(utf8, '?') == marks) return Value::RawText(utf8);
  return {.kind = Kind::kText, .unchecked = true, .unmapped = true, .bytes = cell};
}

std::string OwnBytesLiteral(std::string_view cell, std::string_view charset) {
  if (!text::IsWord(HexIn(cell))) throw Error(ErrorKind::kData, "the server sent a malformed value");
  return fmt::format("_{} x'{}'", charset, HexIn(cell));
}

}  // namespace dbsync::drivers::mysql
