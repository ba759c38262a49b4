#include "transfer/write/verify.h"

#include <fmt/format.h>

#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/pass.h"
#include "transfer/capture/row_pipeline.h"
#include "transfer/convert/messages.h"
#include "transfer/model/text.h"
#include "transfer/ports/queries.h"

namespace dbsync::write {
namespace {

[[noreturn]] void Refuse(const TableSides& table, const RowChange& change) {
  const auto& [found, wanted, changed] = change;
  const Scope& scope = table.plan.dest;
  const Dialect& dialect = table.dest.dialect();
  const std::string key = convert::FormatKey(wanted ? *wanted : *found, scope, dialect, table.plan.masks);
  std::string cause = fmt::format("{} at {}: the destination {} this row", table.plan.label, key,
                                  wanted ? "would lose or change" : "would gain");
  if (found && wanted) {
    const auto column = static_cast<std::size_t>(std::ranges::find(changed, true) - changed.begin());
    Buffer scratch;
    const auto show = [&](Row row) {
      return FormatValue(dialect.Decode(row.At(column), scope.columns[column].type, scratch));
    };
    cause = fmt::format("{}.{} at {}: the destination stores {} as {}", table.plan.label, scope.columns[column].name,
                        key, show(*wanted), table.plan.masks[column] == nullptr ? show(*found) : "something else");
  }
  throw Error(
      ErrorKind::kData, cause,
      fmt::format("Nothing was changed. Its type or expression, a trigger or a cascade does this: change that, or use "
                  "transform or excludeColumns.{}",
                  table.plan.cursor ? " If the cursor has missed this row, run with --full." : ""));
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

bool NeedsSourceRows(const TablePlan& plan, const ChangeSet& changes) {
  return plan.key_size() == 0 && !changes.inserts().empty() && MayAlterRows(plan);
}

void KeepSourceRows(const TableSides& table, const Selection& rows, Spool& out) {
  capture::RowPipeline pipeline(table);
  ReadRows(table.source, table.plan.source, rows.source, [&](RowBatch& batch) {
    pipeline.FromSource(batch);
    out.Add(batch);
  });
  out.Flush();
}

void VerifyWritten(const Target& table) {
  capture::DiffClassifier checker(table, false, [&](const RowChange& change) { Refuse(table, change); });
  checker.CheckUpdates();
  capture::LookUp(table, table.changes.inserts(), checker);
  capture::LookUp(table, table.changes.updates(), checker);
}

void VerifyAll(const TableSides& table, const Selection& rows, const Spool* source_rows) {
  TablePlan plan = table.plan;
  if (std::exchange(plan.create, false)) {
    plan.dest.table.name = table.dest.database().WorkName(plan.dest.table.name);
    plan.dest.filter.clear();
  }
  const TableSides again{{table.source, table.dest, table.tasks}, plan};
  const bool may_hide = rows.by_key || (plan.key_size() > 0 && !plan.dest.filter.empty());
  const capture::PairedParts parts(
      {.table = again, .rows = rows, .threads = plan.Threads(), .source_rows = source_rows});
  table.tasks.ForEach(parts.source.size(), plan.Threads(), [&](std::size_t i) {
    SpillSpace space(0);
    Spool missing(space);
    capture::DiffClassifier in_scope(again, plan.deletes, [&](const RowChange& change) {
      may_hide && !change.old_row ? missing.Add(*change.new_row) : Refuse(again, change);
    });
    capture::Match(parts.source[i], parts.dest[i], capture::RulesFor(again), in_scope);
    capture::DiffClassifier anywhere(again, plan.deletes, std::bind_front(Refuse, again));
    capture::LookUp(again, missing, anywhere);
  });
}

std::optional<std::string> FindMergedKeys(const Target& table) {
  if (table.plan.key_size() == 0) return std::nullopt;
  SpillSpace space(RowBatch::kFullBytes);
  Spool refused(space);
  capture::DiffClassifier finder(table, false, [&](const RowChange& change) {
    if (!change.old_row && refused.empty()) refused.Add(*change.new_row);
  });
  capture::LookUp(table, table.changes.inserts(), finder);
  std::vector<std::string> keys;
  capture::DiffClassifier collector(table, true, [&](const RowChange& change) {
    keys.push_back(convert::FormatKey(change.new_row ? *change.new_row : *change.old_row, table.plan.dest,
                                      table.dest.dialect(), table.plan.masks));
  });
  capture::LookUp(table, refused, collector);
  if (keys.size() < 2) return std::nullopt;
  return fmt::format("the destination's collation treats {} and {} as the same key", keys[1], keys[0]);
}

}  // namespace dbsync::write
