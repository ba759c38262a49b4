#include "transfer/guards/clear_values.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/capture/matcher.h"
#include "transfer/convert/mask.h"
#include "transfer/convert/row_converter.h"
#include "transfer/guards/copies.h"
#include "transfer/ports/queries.h"

namespace dbsync::guards {
namespace {

constexpr std::size_t kMemoryBytes = std::size_t{4} << 20U;

/// Looks through one masked column of the destination.
class ClearValueSearch {
 public:
  ClearValueSearch(const TableSides& table, const ChangeSet& changes, const TableHistory& history, std::size_t column)
      : table_(table), plan_(table.plan), changes_(changes), history_(history), column_(column), converter_(table) {
    if (plan_.masks[column]->kind != Mask::Kind::kValue) return;
    RowBatch constant;
    constant.BeginRow();
    if (converter_.ConvertCell(column, std::nullopt, constant)) constant_ = *constant.EndRow().Take();
  }

  /// Is there one in a row that meets `condition`, and that the run does not write?
  bool FindsOneThatStays(const std::string& condition) {
    Spool found(space_);
    ForEachClearRow(plan_.dest, condition, [&](Row row) { found.Add(Identity(row)); });
    if (found.empty()) return false;
    Spool written(space_);
    for (const Spool* rows : {&changes_.updates(), &changes_.deletes()})
      ForEachRow(*rows->Read(), [&](Row row) { written.Add(Identity(row)); });
    return capture::CountUnmatched(found, written, table_.tasks.stop()) > 0;
  }

  /// Did an earlier run copy the column as it is? Without a record of that, any row with the source's value proves it.
  bool WasCopiedInTheClear() const {
    const Column& column = plan_.source.columns[column_];
    return history_.WasCopiedInTheClear(column.name) ||
           FindOverlap(KeyAnd(column, plan_.source), KeyAnd(plan_.dest.columns[column_], plan_.dest), table_, constant_)
                   .shared > 0;
  }

  /// Is there one in a table that keeps old versions, where no write removes it?
  bool FindsOneInAnyVersion() {
    Scope versions = plan_.dest;
    const Table& table = plan_.dest.table;
    const Dialect& dialect = table_.dest.dialect();
    versions.table.query =
        "select " + dialect.Names(table.columns) + " from " + dialect.Name(table.name) + table.all_versions;
    bool found = false;
    ForEachClearRow(versions, "", [&](Row /*row*/) { found = true; });
    return found;
  }

 private:
  Row Identity(Row row) const { return plan_.key_size() > 0 ? row.Prefix(plan_.key_size()) : row; }

  template <typename Visit>
  void ForEachClearRow(Scope whole, const std::string& condition, const Visit& visit) {
    whole.filter.clear();
    const Dialect& dialect = table_.dest.dialect();
    const bool was_clear = history_.WasCopiedInTheClear(plan_.source.columns[column_].name);
    Buffer scratch;
    ReadRows(table_.dest, whole, AllOf({table_.plan.shard_rows.dest, condition}), [&](RowBatch& batch) {
      for (const Row row : batch) {
        const Cell cell = row.At(column_);
        if (cell && cell != constant_ &&
            (was_clear || !convert::LooksHashed(dialect.Decode(cell, whole.columns[column_].type, scratch))))
          visit(row);
      }
    });
  }

  const TableSides& table_;
  const TablePlan& plan_;
  const ChangeSet& changes_;
  const TableHistory& history_;
  std::size_t column_;
  convert::RowConverter converter_;
  std::optional<std::string> constant_;
  SpillSpace space_{kMemoryBytes};
};

bool HasClearValues(const TableSides& table, const ChangeSet& changes, const TableHistory& history,
                    std::size_t column) {
  ClearValueSearch search(table, changes, history, column);
  if (!table.plan.dest.table.all_versions.empty() && search.FindsOneInAnyVersion()) {
    throw Error(ErrorKind::kData,
                table.plan.source.columns[column].name +
                    " has a mask, but the destination would keep its unmasked values as old versions",
                "Nothing was changed. Delete the rows there, then run DELETE HISTORY on the table.");
  }
  const std::string& filter = table.plan.dest.filter;
  if (!table.plan.deletes && search.FindsOneThatStays(filter)) return true;
  if (filter.empty()) return false;
  // Rows outside the filter may be the destination's own.
  return search.FindsOneThatStays(Unless(filter)) && search.WasCopiedInTheClear();
}

}  // namespace

void CheckClearValues(const TableSides& table, const ChangeSet& changes, const TableHistory& history) {
  if (history.MasksAreInPlace()) return;
  for (std::size_t i = 0; i < table.plan.masks.size(); ++i) {
    if (table.plan.masks[i] == nullptr || Contains(table.plan.added, i) || !HasClearValues(table, changes, history, i))
      continue;
    throw Error(
        ErrorKind::kData,
        fmt::format(
            "{} has a mask, but the destination holds unmasked values in rows that this contract does not write",
            table.plan.source.columns[i].name),
        "Nothing was changed. Delete those rows or set the column to NULL there, or run once with mode: mirror, "
        "destWhere: \"\" and no cursor.");
  }
}

}  // namespace dbsync::guards
