#include "transfer/capture/row_pipeline.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/convert/format_key.h"

namespace dbsync {

RowPipeline::RowPipeline(TableRun& table, bool recorded)
    : table_(table),
      recorded_(recorded && table.ledger.IsActive()),
      converter_(table.plan, table.context),
      hasher_(table.hashing) {}

void RowPipeline::FindSlots(const RowBatch& rows, const Scope& scope, const Codec& codec) {
  slots_.clear();
  for (const Row row : rows) slots_.push_back(hasher_.Of(row, scope, codec));
}

void RowPipeline::FromSource(RowBatch& rows) {
  const bool slotted = recorded_ || table_.context.options.shard.count > 1;
  if (slotted) FindSlots(rows, table_.plan.source, table_.context.source.dialect().traits().codec);
  if (recorded_) table_.ledger.SawSource(rows, slots_);
  if (converter_.IsIdentity()) return;
  converter_.Convert(rows, spare_);
  if (slotted) CheckSlots(rows, spare_);
  std::swap(rows, spare_);
}

/// Buckets and shards rest on a row having one slot on both sides. A uuid in capitals, for one, does not.
void RowPipeline::CheckSlots(const RowBatch& rows, const RowBatch& converted) {
  const TablePlan& plan = table_.plan;
  const auto keeps_slot = [&](const KeyHashing::Term& term) {
    const Type& from = plan.source.columns[term.column].type;
    const Type& to = plan.dest.columns[term.column].type;
    return from.kind == to.kind && !from.dynamic && !to.dynamic;
  };
  if (std::ranges::all_of(table_.hashing.terms, keeps_slot)) return;
  const Codec codec = table_.context.dest.dialect().traits().codec;
  auto slot = slots_.begin();
  auto original = rows.begin();
  for (const Row row : converted) {
    if (hasher_.Of(row, plan.dest, codec) != *slot++) {
      if (table_.context.options.shard.count == 1) return table_.ledger.Abandon();
      throw Error(ErrorKind::kData,
                  fmt::format("the destination respells {}, so that shards would not agree on it",
                              FormatKey(*original, plan.source, table_.context.source.dialect(), plan.masks)),
                  "Run without --shard, or spell the key as the destination does with a transform.");
    }
    ++original;
  }
}

void RowPipeline::FromDest(const RowBatch& rows) {
  if (!recorded_) return;
  FindSlots(rows, table_.plan.dest, table_.context.dest.dialect().traits().codec);
  table_.ledger.SawDest(rows, slots_);
}

void RowPipeline::Loading(const RowBatch& rows) {
  if (recorded_ && !table_.ledger.MirrorsSource()) table_.ledger.SawDest(rows, slots_);
}

}  // namespace dbsync
