#include "transfer/drivers/odbc/stored.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "core/strings.h"
#include "transfer/drivers/odbc/spelling.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::odbc {
namespace {

void AppendString(sqlite::StorageClass storage, std::string_view hex, Buffer& out) {
  out.Append(storage);
  AppendFromHex(hex, out);
}

}  // namespace

// The driver itself prints a blob as X'00FF'.
std::string SelectStored(const std::string& sql) {
  return fmt::format(
      "case typeof({0}) when 'text' then iif(instr({0}, char(0)), 'h' || hex({0}), 't' || {0})"
      " when 'real' then printf('r%!.20e', {0}) else {0} end",
      sql);
}

void AppendStoredCell(std::string_view text, Buffer& out) {
  if (text.starts_with('t')) return sqlite::AppendStored(Value::RawText(text.substr(1)), out);
  if (text.starts_with('h')) return AppendString(sqlite::kTextClass, text.substr(1), out);
  if (text.starts_with("X'")) return AppendString(sqlite::kBlobClass, text.substr(2), out);
  if (const auto integer = text::ToInteger(text)) return sqlite::AppendStored(Value::Of(Kind::kInteger, *integer), out);
  double real = 0;
  if (!text.starts_with('r') || std::from_chars(text.data() + 1, text.data() + text.size(), real).ec != std::errc())
    ThrowMalformed();
  sqlite::AppendStored(Value::Float(real), out);
}

std::string StoredLiteral(const Value& value) {
  if (value.kind == Kind::kInteger) return std::to_string(value.integer);
  if (value.kind == Kind::kFloat)
    return std::isfinite(value.real) ? fmt::format("{:.17e}", value.real) : value.real < 0 ? "-9e999" : "9e999";
  if (value.kind == Kind::kBytes) return "x'" + Hex(value.bytes) + "'";
  return value.bytes.find('\0') == std::string_view::npos ? Enclose(value.bytes, '\'')
                                                          : "cast(x'" + Hex(value.bytes) + "' as text)";
}

}  // namespace dbsync::drivers::odbc
