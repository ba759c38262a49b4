#pragma once

#include <cstdint>
#include <vector>

#include "transfer/capture/table_run.h"
#include "transfer/convert/row_converter.h"

namespace dbsync {

/// Brings the source's rows into the destination's spelling, and shows both sides' rows to the ledger.
/// Use from one thread at a time.
class RowPipeline {
 public:
  /// Unless `recorded`, the ledger is left alone.
  RowPipeline(TableRun& table, bool recorded);

  /// Replaces the rows.
  void FromSource(RowBatch& rows);
  void FromDest(const RowBatch& rows);
  /// The rows that `FromSource` last gave go into a new table.
  void Loading(const RowBatch& rows);

 private:
  void FindSlots(const RowBatch& rows, const Scope& scope, const Codec& codec);
  void CheckSlots(const RowBatch& rows, const RowBatch& converted);

  TableRun& table_;
  bool recorded_;
  RowConverter converter_;
  KeyHasher hasher_;
  RowBatch spare_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace dbsync
