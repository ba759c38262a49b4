#include "transfer/convert/messages.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "core/text.h"
#include "transfer/model/calendar.h"
#include "transfer/model/decimal.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/model/text.h"

namespace dbsync::convert {
namespace {

/// True if `wide` holds every value of `narrow` as it is, so that an ALTER cannot round the rows that are there.
bool IsWider(const Type& wide, const Type& narrow) {
  const auto covers = [](std::int64_t limit, std::int64_t other) {
    return limit == 0 || (other > 0 && limit >= other);
  };
  if (wide.kind != narrow.kind || wide.opaque || narrow.opaque || wide.padded != narrow.padded ||
      wide.zoned != narrow.zoned)
    return false;
  switch (wide.kind) {
    case Kind::kInteger:
      return wide.min <= narrow.min && wide.max >= narrow.max;
    case Kind::kDecimal:
      return wide.precision == 0 || (narrow.precision > 0 && wide.scale >= narrow.scale &&
                                     wide.precision - wide.scale >= narrow.precision - narrow.scale);
    case Kind::kText:
    case Kind::kBytes:
      return covers(wide.max_chars, narrow.max_chars) &&
             (covers(wide.max_bytes, narrow.max_bytes) ||
              (narrow.max_chars > 0 && wide.max_bytes >= 4 * narrow.max_chars));
    case Kind::kTime:
    case Kind::kTimestamp:
      return wide.scale >= narrow.scale;
    default:
      return false;
  }
}

Misfit ExplainText(std::string_view text, const Type& type, const std::string& sql) {
  if (!text::IsUtf8(text)) return {"It is not UTF-8."};
  if (type.no_nul && text.find('\0') != std::string_view::npos)
    return {"It holds a NUL character.", fmt::format("replace({}, char(0), '')", sql)};
  if (const std::size_t length = CountCharacters(text); type.max_chars > 0 && std::cmp_greater(length, type.max_chars))
    return {fmt::format("It has {} characters.", length), fmt::format("substr({}, 1, {})", sql, type.max_chars)};
  if (type.max_bytes > 0 && std::ssize(text) > type.max_bytes) return {fmt::format("It has {} bytes.", text.size())};
  if (type.padded && text.ends_with(' ')) return {"Its trailing space would be lost.", fmt::format("rtrim({})", sql)};
  return {type.no_emoji ? "The character set cannot hold four-byte characters." : ""};
}

}  // namespace

std::size_t NamingCells(const Scope& scope) {
  constexpr std::size_t kStandIns = 3;
  return scope.key_size > 0 ? scope.key_size : std::min(scope.columns.size(), kStandIns);
}

std::string FormatKey(Row row, const Scope& scope, const Dialect& dialect, const std::vector<const Mask*>& hidden) {
  std::vector<std::string> parts;
  Buffer scratch;
  for (std::size_t i = 0; i < NamingCells(scope); ++i) {
    const Value value = dialect.Decode(row.Take(), scope.columns[i].type, scratch);
    parts.push_back(scope.columns[i].name + " = " +
                    (i < hidden.size() && hidden[i] != nullptr ? "(masked)" : FormatValue(value)));
  }
  return Join(parts, ", ");
}

void NameRow(Error& error, RowReader& rows, const Scope& scope, const Dialect& dialect,
             const std::vector<const Mask*>& hidden) {
  if (!error.row()) return;
  std::uint64_t position = 0;
  ForEachRow(rows, [&](Row row) {
    if (position++ == error.row()) error.In("at " + FormatKey(row, scope, dialect, hidden));
  });
}

Misfit ExplainMisfit(const Value& value, const Type& type, const std::string& sql) {
  if (value.kind == Kind::kNull) return {.transform = fmt::format("coalesce({}, ...)", sql)};
  if (value.unmapped)
    return {"One of its bytes has no Unicode mapping.", fmt::format("convert({} using utf8mb4)", sql)};
  const std::string text = Printable(value).value_or("");
  const std::string to_null = fmt::format("nullif({}, '{}')", sql, text);
  const bool is_moment = type.kind == Kind::kDate || type.kind == Kind::kTimestamp;
  if (is_moment && IsZeroDate(text))
    return {"The calendar has no such day; zeroDates: nullify would make it NULL.", to_null};
  if (value.kind != Kind::kText && (text == "NaN" || text::Lower(text).ends_with("infinity")))
    return {"The type has only finite values.", to_null};
  if (const auto number = value.kind == Kind::kDecimal ? Decimal::Parse(text) : std::nullopt;
      number && type.kind == Kind::kDecimal && std::ssize(number->Trimmed().fraction) > type.scale) {
    return {fmt::format("It has {} digits after the point, which a text column would keep.",
                        number->Trimmed().fraction.size()),
            fmt::format("round({}, {})", sql, type.scale)};
  }
  const bool takes_text = type.kind == Kind::kText || type.kind == Kind::kJson;
  return takes_text && value.kind == Kind::kText ? ExplainText(value.bytes, type, sql) : Misfit();
}

std::string SuggestAlter(const TablePlan& plan, std::size_t position, const Value& value, const Dialect& dest) {
  Column column = plan.dest.columns[position];
  const bool is_null = value.kind == Kind::kNull;
  if (is_null) {
    column.nullable = true;
  } else {
    Table fresh{.columns = {plan.source.columns[position]}};
    dest.MapTypes(fresh);
    if (!IsWider(fresh.columns.front().type, column.type)) return {};
    column.type = fresh.columns.front().type;
    if (Value copy = value; plan.masks[position] != nullptr || !LosslessCast().Fit(copy, column.type)) return {};
  }
  std::string rest = column.collation.empty() || column.type.kind != Kind::kText ? "" : " COLLATE " + column.collation;
  if (!column.nullable) rest += " NOT NULL";
  if (column.default_value) rest += " DEFAULT " + column.default_value->sql;
  if (column.identity) rest += " AUTO_INCREMENT";
  return fmt::format(fmt::runtime(is_null ? dest.traits().allow_null : dest.traits().retype),
                     dest.Name(plan.dest.table.name), dest.Quote(column.name), column.type.name, rest);
}

}  // namespace dbsync::convert
