#include "transfer/write/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/lookup.h"
#include "transfer/capture/pass.h"
#include "transfer/capture/row_pipeline.h"
#include "transfer/convert/format_key.h"
#include "transfer/model/text.h"
#include "transfer/ports/queries.h"

namespace dbsync {
namespace {

DiffClassifier Objector(const TableRun& table, bool deletes) {
  return {
      table, deletes, [&table](std::optional<Row> found, std::optional<Row> wanted, const std::vector<bool>& changed) {
        const Scope& scope = table.plan.dest;
        const Dialect& dialect = table.context.dest.dialect();
        const std::string key = FormatKey(wanted ? *wanted : *found, scope, dialect, table.plan.masks);
        std::string cause = fmt::format("{} at {}: the destination {} this row", table.plan.label, key,
                                        wanted ? "would lose or change" : "would gain");
        if (found && wanted) {
          const auto column = static_cast<std::size_t>(std::ranges::find(changed, true) - changed.begin());
          Buffer scratch;
          const auto mention = [&](Row row) {
            return FormatValue(dialect.Decode(row.At(column), scope.columns[column].type, scratch));
          };
          cause = fmt::format("{}.{} at {}: the destination stores {} as {}", table.plan.label,
                              scope.columns[column].name, key, mention(*wanted),
                              table.plan.masks[column] == nullptr ? mention(*found) : "something else");
        }
        throw Error(
            ErrorKind::kData, cause,
            fmt::format(
                "Nothing was changed. Its type or expression, a trigger or a cascade does this: change that, or use "
                "transform or excludeColumns.{}",
                table.cursor ? " If the cursor has missed this row, run with --full." : ""));
      }};
}

/// A side effect may reach rows that a cursor passes over.
const Selection& VerifiedRows(const TableRun& table) {
  return table.plan.spec->new_ids_only ? table.selection : table.shard;
}

}  // namespace

bool MayAlterRows(const TablePlan& plan) {
  for (std::size_t i = 0; i < plan.masks.size(); ++i) {
    const Type& from = plan.source.columns[i].type;
    const Type& to = plan.dest.columns[i].type;
    const bool is_interval = from.kind == Kind::kTime && plan.create;
    if (to.opaque && (from != to || plan.masks[i] != nullptr) && !is_interval) return true;
  }
  return plan.dest.table.has_triggers || std::ranges::any_of(plan.dest.columns, std::mem_fn(&Column::generated));
}

void KeepSourceRows(TableRun& table) {
  Spool& rows = table.expected.emplace(table.context.space);
  RowPipeline pipeline(table, false);
  ReadRows(table.context.source, table.plan.source, VerifiedRows(table).source, [&](RowBatch& batch) {
    pipeline.FromSource(batch);
    rows.Add(batch);
  });
  rows.Flush();
}

void VerifyWritten(TableRun& table) {
  DiffClassifier objector = Objector(table, false);
  objector.CheckUpdates();
  LookUp(table, table.differences.inserts(), objector);
  LookUp(table, table.differences.updates(), objector);
}

void VerifyAll(TableRun& table, const TableName& name) {
  TablePlan plan = table.plan;
  plan.dest.table.name = name;
  if (std::exchange(plan.create, false)) plan.dest.filter.clear();
  TableRun again(plan, table.context);
  const bool may_hide = VerifiedRows(table).by_key || (plan.key_size() > 0 && !plan.dest.filter.empty());
  const auto on_parts = [&](const Spool& source, const Spool& dest, double /*share*/) {
    SpillSpace space(0);
    Spool missing_keys(space);
    DiffClassifier objector = Objector(again, table.Deletes());
    DiffClassifier classifier(
        again, table.Deletes(),
        [&](std::optional<Row> found, std::optional<Row> wanted, const std::vector<bool>& /*changed*/) {
          if (found) return wanted ? objector.Differ(*found, *wanted) : objector.OnlyInDest(*found);
          may_hide ? missing_keys.Add(*wanted) : objector.OnlyInSource(*wanted);
        });
    Match(source, dest, RulesFor(again), classifier);
    LookUp(again, missing_keys, objector);
  };
  Pass{again,
       VerifiedRows(table),
       static_cast<std::uint64_t>(plan.Bytes()),
       table.Threads(),
       false,
       nullptr,
       on_parts,
       0,
       table.expected ? &*table.expected : nullptr}
      .Run();
}

std::optional<std::string> FindMergedKeys(const TableRun& table) {
  if (table.plan.key_size() == 0) return std::nullopt;
  SpillSpace space(RowBatch::kFullBytes);
  Spool refused(space);
  DiffClassifier finder(table, false,
                        [&](std::optional<Row> found, std::optional<Row> wanted, const std::vector<bool>& /*changed*/) {
                          if (!found && refused.empty()) refused.Add(*wanted);
                        });
  LookUp(table, table.differences.inserts(), finder);
  std::vector<std::string> keys;
  DiffClassifier collector(
      table, true, [&](std::optional<Row> found, std::optional<Row> wanted, const std::vector<bool>& /*changed*/) {
        keys.push_back(
            FormatKey(wanted ? *wanted : *found, table.plan.dest, table.context.dest.dialect(), table.plan.masks));
      });
  LookUp(table, refused, collector);
  if (keys.size() < 2) return std::nullopt;
  return fmt::format("the destination's collation takes {} and {} for the same key", keys[1], keys[0]);
}

}  // namespace dbsync
