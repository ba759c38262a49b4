#include "transfer/compare/lookup.h"

namespace dbsync {

std::int64_t LookUp(const TableRun& table, const Spool& rows, MatchListener& listener) {
  constexpr std::size_t kKeysPerQuery = 1000;
  constexpr std::size_t kBytesPerQuery = std::size_t{4} << 20U;
  constexpr std::size_t kKeyBytesPerQuery = std::size_t{24} << 10U;  // Any server takes a statement of twice that.
  SessionPool& pool = table.context.dest;
  Scope scope = table.plan.dest;
  scope.filter = scope.KeyFilter();
  const std::vector<Column> key = scope.Key();

  RowBatch wanted;
  std::vector<std::vector<std::string>> tuples;
  std::size_t key_bytes = 0;
  std::int64_t found = 0;
  const auto ask = [&] {
    SpillSpace space(2 * kBytesPerQuery);
    Spool source(space);
    Spool dest(space);
    source.Add(wanted);
    pool.Read(scope, pool.dialect().OneOf(key, tuples), [&](RowBatch& batch) { dest.Add(batch); });
    found += static_cast<std::int64_t>(dest.size());
    Match(source, dest, {.key_size = key.size(), .source_is_unique = true}, listener);
    wanted.Clear();
    tuples.clear();
    key_bytes = 0;
  };
  ForEachRow(*rows.Read(), [&](Row row) {
    wanted.Add(row);
    auto& tuple = tuples.emplace_back();
    for (const Column& column : key) {
      tuple.push_back(pool.dialect().CellLiteral(row.Take(), column.type));
      key_bytes += tuple.back().size() + (key.size() > 1 ? column.name.size() : 0);
    }
    if (tuples.size() == kKeysPerQuery || wanted.bytes().size() >= kBytesPerQuery || key_bytes >= kKeyBytesPerQuery)
      ask();
  });
  if (!tuples.empty()) ask();
  return found;
}

}  // namespace dbsync
