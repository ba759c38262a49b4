#pragma once

#include <vector>

#include "transfer/capture/matcher.h"
#include "transfer/convert/row_converter.h"
#include "transfer/model/change_set.h"

namespace dbsync::capture {

/// Turns matched rows into what the contract's mode makes of them. Use from one thread at a time.
class DiffClassifier final : public MatchListener {
 public:
  DiffClassifier(const TableSides& table, bool deletes, ChangeSink sink);

  /// Makes rows that differ count in any mode.
  void CheckUpdates() { updates_ = true; }

  void OnlyInSource(Row row) override;
  void OnlyInDest(Row row) override;
  void Differ(Row dest, Row source) override;
  void Repeated(Row row, bool in_source) override;

 private:
  const TableSides& table_;
  bool deletes_;
  bool updates_;
  ChangeSink sink_;
  convert::RowConverter converter_;
  std::vector<bool> changed_;
};

}  // namespace dbsync::capture
