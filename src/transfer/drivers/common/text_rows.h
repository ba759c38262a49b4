#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/text.h"

namespace dbsync::drivers {

/// A row of a catalog query or another small answer.
struct TextRow {
  std::vector<std::optional<std::string>> cells;

  /// NULL reads as "", 0 and false.
  std::string operator[](std::size_t index) const { return cells.at(index).value_or(""); }
  std::int64_t Number(std::size_t index) const { return text::ToInteger((*this)[index]).value_or(0); }
  bool Flag(std::size_t index) const { return (*this)[index] == "t" || Number(index) != 0; }
};

using TextRows = std::vector<TextRow>;

/// Runs SQL whose answer is small, on whatever connection its caller has.
using TextQuery = std::function<TextRows(const std::string&)>;

}  // namespace dbsync::drivers
