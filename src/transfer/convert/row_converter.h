#pragma once

#include <cstddef>
#include <vector>

#include "transfer/model/lossless_cast.h"
#include "transfer/model/row.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::convert {

/// Encodes the source's rows as the destination will hold them, masks included. Use from one thread at a time.
class RowConverter {
 public:
  explicit RowConverter(const TableSides& table);

  /// True if rows pass as they are, with nothing to check.
  bool IsIdentity() const { return identity_; }

  /// Refills `out`. Throws, naming table, column and key, if the destination cannot hold a value exactly.
  void Convert(const RowBatch& rows, RowBatch& out);

  /// Appends the destination's cell for one value; false if there is none.
  bool ConvertCell(std::size_t column, Cell cell, RowBatch& out);

  /// Are two of the destination's cells one value, to the source's type? They may differ in bytes all the same.
  bool AreEquivalent(std::size_t column, Cell first, Cell second);

 private:
  struct Step {
    const Type* from = nullptr;
    const Type* to = nullptr;
    Type fit;  ///< `to`, less the checks that the source has made.
    const Mask* mask = nullptr;
    bool raw = false;
    bool required = false;
    bool nullifies = false;  ///< Zero dates become NULL.
    bool is_set = false;
  };

  Cell Nullified(const Step& step, Cell cell);
  Value Arriving(const Step& step, Cell cell);
  [[noreturn]] void Refuse(Row row, std::size_t column);

  const TablePlan& plan_;
  const TableSides& table_;
  Codec from_;
  Codec to_;
  std::vector<Step> steps_;
  bool identity_ = true;
  LosslessCast caster_;
  Buffer decoded_;
  Buffer masked_;
};

}  // namespace dbsync::convert
