#include "transfer/capture/pass.h"

#include "transfer/capture/row_pipeline.h"
#include "transfer/ports/queries.h"

namespace dbsync::capture {
namespace {

constexpr std::size_t kBytesPerQuery = std::size_t{4} << 20U;

constexpr std::size_t kMemoryBytes = std::size_t{14} << 20U;

std::size_t CountParts(const Pass& pass) {
  const auto bytes = static_cast<std::uint64_t>(pass.share * static_cast<double>(pass.table.plan.Bytes()));
  return pass.parts > 0 ? pass.parts : pass.threads > 1 || bytes > kMemoryBytes ? Parts::CountFor(bytes) : 1;
}

void ReadSide(const Pass& pass, bool is_source, Parts& parts) {
  if (is_source && pass.source_rows != nullptr) {
    const auto reader = pass.source_rows->Read();
    for (RowBatch batch; reader->Next(batch);) parts.Add(batch);
    return;
  }

  SessionPool& pool = is_source ? pass.table.source : pass.table.dest;
  const Scope& scope = is_source ? pass.table.plan.source : pass.table.plan.dest;
  const std::string& condition = is_source ? pass.rows.source : pass.rows.dest;
  const bool is_direct = is_source ? pass.rows.source_is_direct : pass.rows.dest_is_direct;
  const std::vector<std::string> slices =
      pass.threads > 1 && !is_direct ? Slices(pool, scope) : std::vector<std::string>{""};
  pass.table.tasks.ForEach(slices.size(), pass.threads, [&](std::size_t index) {
    RowPipeline pipeline(pass.table, pass.checksums);
    ReadRows(pool, scope, AllOf({condition, slices[index]}), [&](RowBatch& batch) {
      is_source ? pipeline.FromSource(batch) : pipeline.FromDest(batch);
      parts.Add(batch);
      const auto rows = static_cast<std::int64_t>(batch.size());
      if (pass.on_read) pass.on_read(is_source ? Counts{.source = rows} : Counts{.dest = rows});
    });
  });
}

}  // namespace

PairedParts::PairedParts(const Pass& pass)
    : space(kMemoryBytes),
      source(space, CountParts(pass), pass.table.plan.key_size()),
      dest(space, source.size(), pass.table.plan.key_size()) {
  const bool reads_dest = !pass.rows.by_key && !pass.table.plan.create;
  pass.table.tasks.ForEach(reads_dest ? 2 : 1, pass.threads,
                           [&](std::size_t side) { ReadSide(pass, side == 0, side == 0 ? source : dest); });
}

MatchRules RulesFor(const TableSides& table) {
  // Where values change their form, two keys may become one. A unique key in the destination would then say so.
  const bool unique =
      table.plan.KeyIsTrusted() && (table.plan.dest.KeyIsUnique() || !table.plan.source.columns.front().type.dynamic);
  return {.key_size = table.plan.key_size(), .source_is_unique = unique, .stop = table.tasks.stop()};
}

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

std::int64_t LookUp(const TableSides& table, const Spool& rows, MatchListener& listener) {
  SessionPool& pool = table.dest;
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

}  // namespace dbsync::capture
