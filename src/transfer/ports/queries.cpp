#include "transfer/ports/queries.h"

#include "transfer/ports/cuts.h"

namespace dbsync {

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

}  // namespace dbsync
