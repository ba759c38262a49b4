#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "transfer/model/row.h"

namespace dbsync {

/// The bytes of a row with these cells.
inline std::string RowOf(std::initializer_list<Cell> cells) {
  RowBatch batch;
  batch.BeginRow();
  for (const Cell& cell : cells) batch.AddCell(cell);
  return std::string(batch.EndRow().bytes());
}

inline std::string FromHex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  return bytes;
}

}  // namespace dbsync
