#include "transfer/ports/queries.h"

#include <fmt/format.h>

#include <cmath>

namespace dbsync::inline ports {
namespace {

/// The lowest key and the distance to the highest, if the keys are whole numbers with few gaps.
std::optional<std::pair<std::int64_t, double>> DenseSpan(Session& session, const Dialect& dialect, const Scope& whole,
                                                         const Column& key) {
  constexpr double kWidestSpacing = 2.5;
  if (key.type.kind != Kind::kInteger) return std::nullopt;
  const auto end = [&](std::string_view function) {
    const Column column{.type = key.type, .sql = fmt::format("{}({})", function, dialect.Sql(key))};
    Buffer scratch;
    return dialect.Decode((*ReadAll(session, dialect.Select(whole, {column}, ""), {column}).begin()).Take(), key.type,
                          scratch);
  };
  const Value lowest = end("min");
  const Value highest = end("max");
  if (lowest.kind != Kind::kInteger || highest.kind != Kind::kInteger) return std::nullopt;
  const auto span =
      static_cast<double>(static_cast<std::uint64_t>(highest.integer) - static_cast<std::uint64_t>(lowest.integer));
  if (span > kWidestSpacing * static_cast<double>(whole.table.rows)) return std::nullopt;
  return std::pair(lowest.integer, span);
}

}  // namespace

std::vector<std::string> Slices(SessionPool& pool, const Scope& scope) {
  if (pool.size() == 1 || !scope.table.stored || scope.table.bytes < kLargeTableBytes) return {""};
  std::vector<double> shares;
  for (std::size_t i = 1; i < pool.size(); ++i)
    shares.push_back(static_cast<double>(i) / static_cast<double>(pool.size()));
  const Cuts cuts = pool.Labelled([&] { return pool.Take()->Cut(scope, shares); });
  std::vector<std::string> slices;
  for (std::size_t i = 0; i < cuts.size(); ++i) slices.push_back(Between(pool.dialect(), cuts, i, i + 1));
  return slices;
}

void ForEachSlice(SessionPool& pool, const Scope& scope, const std::string& part,
                  const std::function<void(Session&, const std::string&)>& work) {
  const std::vector<std::string> slices = Slices(pool, scope);
  pool.tasks().ForEach(slices.size(), pool.size(), [&](std::size_t i) {
    pool.Labelled([&] { work(*pool.Take(), AllOf({part, slices[i]})); });
  });
}

RowBatch Fetch(SessionPool& pool, const std::string& sql, const std::vector<Column>& columns) {
  return pool.Labelled([&] { return ReadAll(*pool.Take(), sql, columns); });
}

bool HasRows(SessionPool& pool, const Scope& scope, std::string_view condition) {
  const std::vector<Column> first = {scope.columns.front()};
  return !Fetch(pool, pool.dialect().Select(scope, first, condition) + Dialect::OneRow(0), first).empty();
}

std::int64_t CountRows(SessionPool& pool, const Scope& scope, std::string_view condition) {
  const Column count = pool.dialect().CountOfRows();
  Buffer scratch;
  return pool.dialect()
      .Decode((*Fetch(pool, pool.dialect().Select(scope, {count}, condition), {count}).begin()).Take(), count.type,
              scratch)
      .integer;
}

void ReadRows(SessionPool& pool, const Scope& scope, std::string_view condition,
              const std::function<void(RowBatch&)>& take) {
  const SessionPool::Lease session = pool.Take();
  const auto reader = pool.Labelled([&] { return session->Scan(pool.dialect(), scope, condition); });
  for (RowBatch batch; pool.Labelled([&] { return reader->Next(batch); }); ThrowIfStopped(pool.tasks().stop()))
    take(batch);
}

std::string Between(const Dialect& dialect, const Cuts& cuts, std::size_t first, std::size_t last) {
  const auto bound = [&](std::size_t slice) {
    return slice == 0 || slice >= cuts.size() ? "" : cuts.bounds[slice - 1];
  };
  return dialect.Range(cuts.column, bound(first), bound(last));
}

RowBatch FindCut(Session& session, const Dialect& dialect, const Scope& scope, const Column& column,
                 const std::string& after, std::int64_t rows) {
  const std::string sql = dialect.Sql(column);
  const std::string select =
      dialect.Select(scope, {column}, after.empty() ? sql + " is not null" : sql + " > " + after);
  const std::string order = " order by " + dialect.Quote(scope.alias) + "." + dialect.Quote(column.name);
  return ReadAll(session, select + order + Dialect::OneRow(after.empty() ? rows : rows - 1), {column});
}

Cuts CutAtKeys(Session& session, const Dialect& dialect, const Scope& scope, const Column& key,
               const std::vector<double>& shares) {
  Cuts cuts{.column = key};
  if (shares.empty()) return cuts;
  const Scope whole{.table = scope.table, .alias = scope.alias};
  // Counting rows takes a walk through the index, which keys with few gaps can do without.
  if (const auto dense = DenseSpan(session, dialect, whole, key)) {
    for (const double share : shares)
      cuts.bounds.push_back(std::to_string(dense->first + std::llround(share * dense->second)));
    return cuts;
  }
  double passed = 0;
  for (const double share : shares) {
    const std::int64_t rows =
        std::llround((share - std::exchange(passed, share)) * static_cast<double>(scope.table.rows));
    const RowBatch cut = FindCut(session, dialect, whole, key, cuts.bounds.empty() ? "" : cuts.bounds.back(), rows + 1);
    if (cut.empty()) break;
    cuts.bounds.push_back(dialect.CellLiteral((*cut.begin()).Take(), key.type));
  }
  return cuts;
}

}  // namespace dbsync::inline ports
