#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/mysql/typed_json.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"

namespace dbsync::drivers::mysql {

/// Formats rows for LOAD DATA and for INSERT. A few values have no text that the server reads back as it printed it.
class TupleWriter {
 public:
  /// What a tuple asks of its statement.
  struct Needs {
    unsigned blanks = 0;     ///< Enums with no label. The server takes each only with a warning.
    std::size_t tables = 0;  ///< As in `JsonExpression`.
  };

  /// `columns` must outlive this.
  TupleWriter(const std::vector<Column>& columns, JsonFlaws flaws);

  /// False if one of the rows can only be written by an INSERT.
  bool CanLoad(const RowBatch& batch) const;
  void AppendLines(const RowBatch& batch, Buffer& out) const;
  /// Throws if the server cannot be given one of the values.
  Needs AppendTuple(Row row, Buffer& out) const;

 private:
  enum class Care { kNone, kLegacyText, kJson, kEnum };

  bool IsLoadable(std::string_view cell, Care care) const;
  std::size_t AppendJson(std::string_view cell, const std::string& name, Buffer& out) const;

  const std::vector<Column>& columns_;
  JsonFlaws flaws_;
  std::vector<Care> cares_;
};

}  // namespace dbsync::drivers::mysql
