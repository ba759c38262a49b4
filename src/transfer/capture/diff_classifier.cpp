#include "transfer/capture/diff_classifier.h"

#include <fmt/format.h>

#include "transfer/convert/messages.h"

namespace dbsync::capture {

DiffClassifier::DiffClassifier(const TableSides& table, bool deletes, ChangeSink sink)
    : table_(table),
      deletes_(deletes),
      updates_(table.plan.spec->mode != Mode::kAppend),
      sink_(std::move(sink)),
      converter_(table),
      changed_(table.plan.masks.size()) {}

void DiffClassifier::OnlyInSource(Row row) { sink_({std::nullopt, row, changed_}); }

void DiffClassifier::OnlyInDest(Row row) {
  if (!deletes_) return;
  Row key = row;
  for (std::size_t i = 0; i < table_.plan.key_size(); ++i) {
    if (key.Take()) continue;
    throw Error(ErrorKind::kData,
                fmt::format("the destination has a row whose key {} is NULL", table_.plan.dest.columns[i].name),
                "Nothing was changed. Remove that row, or choose other idColumns.");
  }
  sink_({row, std::nullopt, changed_});
}

void DiffClassifier::Differ(Row dest, Row source) {
  if (!updates_) return;
  bool any = false;
  Row old_cells = dest;
  Row new_cells = source;
  for (std::size_t i = 0; i < changed_.size(); ++i) {
    changed_[i] = !converter_.AreEquivalent(i, old_cells.Take(), new_cells.Take());
    any = any || changed_[i];
  }
  if (any) sink_({dest, source, changed_});
}

void DiffClassifier::Repeated(Row row, bool in_source) {
  const std::string key = convert::FormatKey(row, table_.plan.dest, table_.dest.dialect(), table_.plan.masks);
  throw Error(ErrorKind::kData,
              fmt::format("the {} has more than one row with {}", in_source ? "source" : "destination", key),
              "Nothing was changed. Choose idColumns that tell the rows apart.");
}

}  // namespace dbsync::capture
