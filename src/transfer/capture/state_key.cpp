#include "transfer/capture/state_key.h"

#include <fmt/format.h>

#include "transfer/model/digest.h"

namespace dbsync {

std::string StateKey(std::string_view kind, const TablePlan& plan, const RunContext& context) {
  RowBatch facts;
  facts.BeginRow();
  const auto add_side = [&](const Endpoint& endpoint, const Scope& scope, const Dialect& dialect) {
    facts.AddCell(endpoint.Display());
    for (const std::string& sql : endpoint.init_sql) facts.AddCell(sql);
    facts.AddCell(dialect.Select(scope, scope.columns, ""));
    for (const Column& column : scope.columns) facts.AddCell(fmt::format("{} {}", column.type.name, column.type.wire));
  };
  add_side(context.contract.source, plan.source, context.source.dialect());
  add_side(context.contract.dest, plan.dest, context.dest.dialect());
  for (const Mask* mask : plan.masks) {
    facts.AddCell(mask == nullptr ? ""
                                  : fmt::format("{} {} {}", static_cast<int>(mask->kind), mask->value,
                                                KeyedDigest(context.contract.mask_key, "")));
  }
  const Shard& shard = context.options.shard;
  facts.AddCell(fmt::format("{} {} {}/{} {}", plan.key_size(), static_cast<int>(plan.spec->mode), shard.index,
                            shard.count, kind));
  return Signature(facts.EndRow().bytes());
}

}  // namespace dbsync
