#include "transfer/capture/lookup.h"
#include "transfer/ports/queries.h"

namespace dbsync {
namespace {

constexpr std::size_t kBytesPerQuery = std::size_t{4} << 20U;

}  // namespace

void ForEachKeyBatch(const Spool& rows, const std::vector<Column>& key, const Dialect& dialect,
                     const std::function<void(const RowBatch& rows, const std::string& condition)>& visit) {
  constexpr std::size_t kKeysPerQuery = 1000;
  constexpr std::size_t kKeyBytesPerQuery = std::size_t{24} << 10U;  // Any server takes a statement of twice that.
  RowBatch batch;
  std::vector<std::vector<std::string>> tuples;
  std::size_t key_bytes = 0;
  const auto flush = [&] {
    visit(batch, dialect.OneOf(key, tuples));
    batch.Clear();
    tuples.clear();
    key_bytes = 0;
  };
  ForEachRow(*rows.Read(), [&](Row row) {
    batch.Add(row);
    auto& tuple = tuples.emplace_back();
    for (const Column& column : key) {
      tuple.push_back(dialect.CellLiteral(row.Take(), column.type));
      key_bytes += tuple.back().size() + (key.size() > 1 ? column.name.size() : 0);
    }
    if (tuples.size() == kKeysPerQuery || batch.bytes().size() >= kBytesPerQuery || key_bytes >= kKeyBytesPerQuery)
      flush();
  });
  if (!tuples.empty()) flush();
}

std::int64_t LookUp(const TableRun& table, const Spool& rows, MatchListener& listener) {
  SessionPool& pool = table.context.dest;
  Scope scope = table.plan.dest;
  scope.filter = scope.KeyFilter();
  std::int64_t found = 0;
  ForEachKeyBatch(rows, scope.Key(), pool.dialect(), [&](const RowBatch& wanted, const std::string& condition) {
    SpillSpace space(2 * kBytesPerQuery);
    Spool source(space);
    Spool dest(space);
    source.Add(wanted);
    ReadRows(pool, scope, condition, [&](RowBatch& batch) { dest.Add(batch); });
    found += static_cast<std::int64_t>(dest.size());
    Match(source, dest, {.key_size = scope.key_size, .source_is_unique = true}, listener);
  });
  return found;
}

}  // namespace dbsync
