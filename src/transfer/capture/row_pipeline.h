#pragma once

#include <cstdint>
#include <vector>

#include "transfer/capture/checksum_recorder.h"
#include "transfer/convert/row_converter.h"

namespace dbsync::capture {

/// Converts the source's rows for the destination, and records both sides' checksums.
/// Use from one thread at a time.
class RowPipeline {
 public:
  explicit RowPipeline(const TableSides& table, ChecksumRecorder* checksums = nullptr)
      : table_(table), checksums_(checksums), converter_(table), hasher_(table.plan.hashing) {}

  /// Replaces the rows.
  void FromSource(RowBatch& rows);
  void FromDest(const RowBatch& rows);
  /// The rows that `FromSource` last gave go into a new table.
  void Loading(const RowBatch& rows) const;

 private:
  void FindSlots(const RowBatch& rows, const Scope& scope, const Codec& codec);
  void CheckSlots(const RowBatch& rows, const RowBatch& converted);

  const TableSides& table_;
  ChecksumRecorder* checksums_;
  convert::RowConverter converter_;
  KeyHasher hasher_;
  RowBatch spare_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace dbsync::capture
