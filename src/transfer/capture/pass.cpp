#include "transfer/capture/pass.h"

#include "transfer/capture/row_pipeline.h"
#include "transfer/ports/queries.h"

namespace dbsync {
namespace {

void ReadSide(const Pass& pass, bool is_source, Parts& parts) {
  if (is_source && pass.source_rows != nullptr) {
    const auto reader = pass.source_rows->Read();
    for (RowBatch batch; reader->Next(batch);) parts.Add(batch);
    return;
  }
  const RunContext& context = pass.table.context;
  SessionPool& pool = is_source ? context.source : context.dest;
  const Scope& scope = is_source ? pass.table.plan.source : pass.table.plan.dest;
  const std::string& condition = is_source ? pass.selection.source : pass.selection.dest;
  const bool is_direct = is_source ? pass.selection.source_is_direct : pass.selection.dest_is_direct;
  const std::vector<std::string> slices =
      pass.threads > 1 && !is_direct ? Slices(pool, scope) : std::vector<std::string>{""};
  context.tasks.ForEach(slices.size(), pass.threads, [&](std::size_t index) {
    RowPipeline pipeline(pass.table, pass.recorded);
    ReadRows(pool, scope, AllOf({condition, slices[index]}), [&](RowBatch& batch) {
      is_source ? pipeline.FromSource(batch) : pipeline.FromDest(batch);
      parts.Add(batch);
      const auto rows = static_cast<std::int64_t>(batch.size());
      if (pass.on_rows) pass.on_rows(is_source ? Counts{.source = rows} : Counts{.dest = rows});
    });
  });
}

}  // namespace

void Pass::Run() const {
  constexpr std::size_t kMemoryBytes = std::size_t{14} << 20U;
  SpillSpace space(kMemoryBytes);
  const std::size_t count = parts > 0 ? parts : threads > 1 || bytes > kMemoryBytes ? Parts::CountFor(bytes) : 1;
  Parts source(space, count, table.plan.key_size());
  Parts dest(space, count, table.plan.key_size());
  const bool reads_dest = !selection.by_key && !table.plan.create;
  table.context.tasks.ForEach(reads_dest ? 2 : 1, threads,
                              [&](std::size_t side) { ReadSide(*this, side == 0, side == 0 ? source : dest); });
  table.context.tasks.ForEach(
      count, threads, [&](std::size_t part) { on_parts(source[part], dest[part], 1.0 / static_cast<double>(count)); });
}

MatchRules RulesFor(const TableRun& table) {
  // Where values are respelled, two keys may become one. A unique key in the destination would then say so.
  const bool unique =
      table.plan.KeyIsTrusted() && (table.plan.dest.KeyIsUnique() || !table.plan.source.columns.front().type.dynamic);
  return {.key_size = table.plan.key_size(), .source_is_unique = unique, .stop = table.context.tasks.stop()};
}

}  // namespace dbsync
