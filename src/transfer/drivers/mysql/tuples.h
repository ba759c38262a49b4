#pragma once

#include <string_view>
#include <vector>

#include "transfer/drivers/schema.h"
#include "transfer/values/row.h"

namespace dbsync::mysql {

/// Spells rows for LOAD DATA and for INSERT. A few values have no text that the server reads back as it printed it.
class TupleWriter {
 public:
  /// With `misreads_doubles`, the server's JSON parser may miss the nearest double. `columns` must outlive this.
  TupleWriter(const std::vector<Column>& columns, bool misreads_doubles);

  /// False if one of the rows can only be written by an INSERT.
  bool CanLoad(const RowBatch& batch) const;
  void AppendLines(const RowBatch& batch, Buffer& out) const;
  /// Returns how many enums have no label in the row. The server takes each only with a warning.
  unsigned AppendTuple(Row row, Buffer& out) const;

 private:
  enum class Care { kNone, kLegacyText, kJson, kEnum };

  bool IsLoadable(std::string_view cell, Care care) const;
  void AppendJson(std::string_view cell, Buffer& out) const;

  const std::vector<Column>& columns_;
  bool misreads_doubles_;
  std::vector<Care> cares_;
};

}  // namespace dbsync::mysql
