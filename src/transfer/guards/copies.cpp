#include "transfer/guards/copies.h"

#include "transfer/capture/matcher.h"
#include "transfer/convert/mask.h"
#include "transfer/ports/queries.h"

namespace dbsync::guards {
namespace {

void AddAsText(SessionPool& pool, const Scope& scope, Cell ignored, Spool& out) {
  RowBatch text;
  Buffer scratch;
  ReadRows(pool, scope, "", [&](RowBatch& batch) {
    for (Row row : batch) {
      if (const Cell last = row.At(scope.columns.size() - 1); !last || last == ignored) continue;
      text.Clear();
      text.BeginRow();
      for (const Column& column : scope.columns) {
        const Cell cell = row.Take();
        if (!cell) continue;
        convert::AppendCanonical(pool.dialect().Decode(cell, column.type, scratch), text.BeginCell());
        text.EndCell();
      }
      out.Add(text.EndRow());
    }
  });
}

}  // namespace

Overlap FindOverlap(const Scope& source, const Scope& dest, const Sides& sides, Cell ignored) {
  SpillSpace space(std::size_t{4} << 20U);
  Spool copies(space);
  AddAsText(sides.dest, dest, ignored, copies);
  if (copies.empty()) return {};
  Spool originals(space);
  AddAsText(sides.source, source, {}, originals);
  return {copies.size(), copies.size() - capture::CountUnmatched(copies, originals, sides.tasks.stop())};
}

Scope KeyAnd(const Column& column, const Scope& scope) {
  Scope narrow{.table = scope.table, .alias = scope.alias, .columns = scope.Key(), .key_size = scope.key_size};
  narrow.columns.push_back(column);
  return narrow;
}

}  // namespace dbsync::guards
