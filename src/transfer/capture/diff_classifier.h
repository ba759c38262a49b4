#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "transfer/capture/matcher.h"
#include "transfer/capture/table_run.h"
#include "transfer/convert/row_converter.h"

namespace dbsync {

/// Turns matched rows into what the contract's mode makes of them. Use from one thread at a time.
class DiffClassifier final : public MatchListener {
 public:
  /// An insert has no old row, and a delete no new one. `changed` is set for an update.
  using Verdict =
      std::function<void(std::optional<Row> old_row, std::optional<Row> new_row, const std::vector<bool>& changed)>;

  DiffClassifier(const TableRun& table, bool deletes, Verdict verdict);

  /// Makes rows that differ count in any mode.
  void CheckUpdates() { updates_ = true; }

  void OnlyInSource(Row row) override;
  void OnlyInDest(Row row) override;
  void Differ(Row dest, Row source) override;
  void Repeated(Row row, bool in_source) override;

 private:
  const TableRun& table_;
  bool deletes_;
  bool updates_;
  Verdict verdict_;
  RowConverter converter_;
  std::vector<bool> changed_;
};

}  // namespace dbsync
