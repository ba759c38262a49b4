#include "transfer/drivers/odbc/paging.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::odbc {
namespace {

constexpr std::size_t kPageBytes = std::size_t{1} << 20U;
constexpr std::size_t kFirstRows = 32;

/// Pages start small, as nothing says how large a row is.
std::size_t RowsAfter(const std::optional<Page>& last) {
  if (!last || last->rows == 0) return kFirstRows;
  return std::clamp<std::size_t>(last->rows * kPageBytes / last->bytes, 1, 64 * last->rows);
}

/// The columns of a unique key with no NULLs; none if there is no such key.
std::vector<Column> OrderingKey(const Table& table) {
  for (const Index& index : table.indexes) {
    std::vector<Column> key;
    for (const Index::Part& part : index.parts) key.push_back(*table.Find(part.column));
    if (index.unique && !index.partial && std::ranges::none_of(key, std::mem_fn(&Column::nullable))) return key;
  }
  return {};
}

/// The condition that `key` comes after `row`, or that it does not.
std::string Compared(const Dialect& dialect, const std::vector<Column>& key, Row row, bool after) {
  std::string sql;
  for (std::size_t i = key.size(); i-- > 0;) {
    const std::string name = dialect.Quote(key[i].name);
    const std::string literal = dialect.CellLiteral(row.At(i), key[i].type);
    sql = sql.empty() ? fmt::format("{} {} {}", name, after ? ">" : "<=", literal)
                      : fmt::format("{0} {1} {2} or {0} = {2} and ({3})", name, after ? ">" : "<", literal, sql);
  }
  return sql;
}

/// Each pass takes the rows whose checksum leaves one remainder.
Pager ByPasses(const Dialect& dialect, const Scope& scope, std::string_view condition) {
  constexpr std::int64_t kPassBytes = std::int64_t{48} << 20U;
  const std::int64_t passes = scope.table.bytes / kPassBytes + 1;
  const std::string row = Join(scope.table.columns, ", ", [&](const Column& column) {
    return fmt::format("crc32({})", dialect.Quote(column.name));
  });
  return [&dialect, &scope, condition = std::string(condition), passes, row,
          pass = std::int64_t{0}](std::optional<Page> /*last*/) mutable -> std::optional<std::string> {
    if (pass++ == passes) return std::nullopt;
    const std::string share =
        passes == 1 ? "" : fmt::format("crc32(concat_ws(' ', {})) % {} = {}", row, passes, pass - 1);
    return dialect.Select(scope, scope.columns, AllOf({condition, share}));
  };
}

}  // namespace

Pager AtOnce(std::string sql) {
  return [sql = std::move(sql)](std::optional<Page> last) { return last ? std::nullopt : std::optional(sql); };
}

Pager ByCursor(Connection& connection, const std::string& sql) {
  connection.Run("declare dbsync_rows no scroll cursor for " + sql);
  return [&connection, asked = std::size_t{0}](std::optional<Page> last) mutable -> std::optional<std::string> {
    if (last && last->rows < asked) {
      connection.Run("close dbsync_rows");
      return std::nullopt;
    }
    asked = RowsAfter(last);
    return fmt::format("fetch {} from dbsync_rows", asked);
  };
}

Pager ByRanges(Session& session, const OdbcDialect& dialect, const Scope& scope, std::string_view condition) {
  const std::vector<Column> key = OrderingKey(scope.table);
  if (key.empty()) return ByPasses(dialect, scope, condition);
  const std::string order = Join(
      key, ", ", [&](const Column& column) { return dialect.Quote(scope.alias) + "." + dialect.Quote(column.name); });
  return [&session, &dialect, &scope, key, order, condition = std::string(condition),
          lower = std::optional<std::string>("")](std::optional<Page> last) mutable -> std::optional<std::string> {
    if (!lower) return std::nullopt;
    const std::string rest = AllOf({condition, *lower});
    const std::string skip = Dialect::OneRow(static_cast<std::int64_t>(RowsAfter(last)) - 1);
    const RowBatch end = ReadAll(session, dialect.Select(scope, key, rest) + " order by " + order + skip, key);
    lower = end.empty() ? std::nullopt : std::optional(Compared(dialect, key, *end.begin(), true));
    return dialect.Select(scope, scope.columns,
                          AllOf({rest, lower ? Compared(dialect, key, *end.begin(), false) : ""}));
  };
}

}  // namespace dbsync::odbc
