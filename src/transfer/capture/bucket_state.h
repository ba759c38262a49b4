#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/buckets.h"

namespace dbsync {

/// Both sides of a table as they were when a run last left nothing to do.
struct BucketState {
  struct Side {
    std::string mark;
    BucketChecksums checksums;
  };

  Side source;
  Side dest;                    ///< A checksums with no buckets stands for the source's.
  std::uint64_t row_bytes = 0;  ///< The mean.
  /// If not empty, the entry is the checkpoint of a first load, and has only the rows that this says were loaded.
  std::vector<std::string> bookmark;

  std::string Encode() const;
  /// Nullopt if the bytes are not an entry.
  static std::optional<BucketState> Decode(std::string_view bytes);
};

}  // namespace dbsync
