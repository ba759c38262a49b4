#include "transfer/capture/row_pipeline.h"

#include <fmt/format.h>

#include "transfer/convert/messages.h"

namespace dbsync::capture {

void RowPipeline::FindSlots(const RowBatch& rows, const Scope& scope, const Codec& codec) {
  slots_.clear();
  for (const Row row : rows) slots_.push_back(hasher_.Of(row, scope, codec));
}

void RowPipeline::FromSource(RowBatch& rows) {
  const bool slotted = checksums_ != nullptr || table_.plan.shard.count > 1;
  if (slotted) FindSlots(rows, table_.plan.source, table_.source.dialect().traits().codec);
  if (checksums_ != nullptr) checksums_->Saw(true, rows, slots_);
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
  if (std::ranges::all_of(table_.plan.hashing.terms, keeps_slot)) return;
  const Codec codec = table_.dest.dialect().traits().codec;
  auto slot = slots_.begin();
  auto original = rows.begin();
  for (const Row row : converted) {
    if (hasher_.Of(row, plan.dest, codec) != *slot++) {
      if (table_.plan.shard.count == 1) return checksums_->Abandon();
      throw Error(ErrorKind::kData,
                  fmt::format("the destination stores {} in another form, so that shards would not agree on it",
                              convert::FormatKey(*original, plan.source, table_.source.dialect(), plan.masks)),
                  "Run without --shard, or give the key the destination's form with a transform.");
    }
    ++original;
  }
}

void RowPipeline::FromDest(const RowBatch& rows) {
  if (checksums_ == nullptr) return;
  FindSlots(rows, table_.plan.dest, table_.dest.dialect().traits().codec);
  checksums_->Saw(false, rows, slots_);
}

void RowPipeline::Loading(const RowBatch& rows) const {
  if (checksums_ != nullptr) checksums_->Saw(false, rows, slots_);
}

}  // namespace dbsync::capture
