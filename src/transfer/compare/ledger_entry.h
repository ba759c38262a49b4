#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "transfer/drivers/buckets.h"

namespace dbsync {

/// Both sides of a table as they were when a run last left nothing to do.
struct LedgerEntry {
  struct Side {
    std::string mark;
    Tally tally;
  };

  Side source;
  Side dest;
  std::uint64_t row_bytes = 0;  ///< The mean.

  std::string Encode() const;
  /// Nullopt if the bytes are not an entry.
  static std::optional<LedgerEntry> Decode(std::string_view bytes);
};

}  // namespace dbsync
