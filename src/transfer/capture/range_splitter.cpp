#include "transfer/capture/range_splitter.h"

#include "transfer/ports/queries.h"

namespace dbsync::capture {

bool RangeSplitter::CanCut(const TablePlan& plan) {
  if (plan.create || !plan.KeyIsTrusted() || !plan.source.table.transactional) return false;
  const Column& source = plan.source.columns.front();
  const Column& dest = plan.dest.columns.front();
  if (!plan.source.table.HasIndexOn(source.name) || !plan.dest.table.HasIndexOn(dest.name) || source.scattered ||
      dest.scattered)
    return false;
  const auto is_number = [](const Type& type) {
    return type.kind == Kind::kInteger || (type.kind == Kind::kDecimal && !type.dynamic);
  };
  const bool moments = source.type.kind == dest.type.kind && !source.type.dynamic && !dest.type.dynamic &&
                       (source.type.kind == Kind::kDate || source.type.kind == Kind::kTimestamp);
  return moments || (is_number(source.type) && is_number(dest.type) && !dest.type.opaque) ||
         (!source.order.empty() && source.order == dest.order);
}

std::int64_t RangeSplitter::ChunkRows(const TablePlan& plan) {
  constexpr std::int64_t kChunkBytes = std::int64_t{5} << 20U;
  const Table& table = plan.source.table;
  const std::int64_t row_bytes = 32 + table.bytes / std::max<std::int64_t>(table.rows, 1);
  return plan.spec->chunk_size.value_or(std::max<std::int64_t>(kChunkBytes / row_bytes, 1));
}

std::optional<Selection> RangeSplitter::Next() {
  const std::lock_guard lock(mutex_);
  if (ended_) return std::nullopt;
  SessionPool& pool = table_.source;
  const Dialect& dest = table_.dest.dialect();
  const Column& source_key = table_.plan.source.columns.front();
  const Column& dest_key = table_.plan.dest.columns.front();
  const RowBatch cut = pool.Labelled([&] {
    return FindCut(*pool.Take(), pool.dialect(), table_.plan.source, source_key, lower_.source, ChunkRows(table_.plan));
  });
  Buffer scratch;
  const Value value = cut.empty() ? Value() : pool.dialect().Decode((*cut.begin()).Take(), source_key.type, scratch);
  // A value of another kind than the column's has no known place in the other side's order.
  const bool usable = !cut.empty() && (value.kind == source_key.type.kind ||
                                       (!source_key.order.empty() && source_key.order == dest_key.order));
  const auto there = usable ? dest.LiteralIfFits(value, dest_key.type) : std::nullopt;
  ended_ = !there;
  const Selection upper = ended_ ? Selection() : Selection{pool.dialect().Literal(value, source_key.type), *there};
  const Selection lower = std::exchange(lower_, upper);
  return Selection{pool.dialect().Range(source_key, lower.source, upper.source),
                   dest.Range(dest_key, lower.dest, upper.dest)};
}

}  // namespace dbsync::capture
