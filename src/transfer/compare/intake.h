#pragma once

#include <cstdint>
#include <vector>

#include "transfer/compare/converter.h"
#include "transfer/compare/table_run.h"

namespace dbsync {

/// Brings the source's rows into the destination's spelling, and shows both sides' rows to the ledger.
/// Use from one thread at a time.
class Intake {
 public:
  /// Unless `recorded`, the ledger is left alone.
  Intake(TableRun& table, bool recorded);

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
  Converter converter_;
  Slotter slotter_;
  RowBatch spare_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace dbsync
