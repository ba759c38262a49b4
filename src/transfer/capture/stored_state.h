#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/buckets.h"
#include "transfer/ports/session_pool.h"

namespace dbsync::capture {

/// Both sides of a table as they were when a run last left nothing to do.
struct BucketState {
  struct Side {
    std::string mark;
    BucketChecksums checksums;
  };

  Side source;
  Side dest;                    ///< With no buckets, its checksums are the source's.
  std::uint64_t row_bytes = 0;  ///< The mean.
  /// If not empty, the entry is the checkpoint of a first load, and has only the rows that this says were loaded.
  std::vector<std::string> position;

  /// How many buckets suit a table of so many bytes, and the rows that it has.
  static std::size_t BucketsFor(std::uint64_t bytes);
  std::size_t FittingBuckets() const;

  std::string Encode() const;
  /// Nullopt if the bytes are not an entry.
  static std::optional<BucketState> Decode(std::string_view bytes);
};

/// The key under which something of `kind` is remembered for a table. It changes with everything that shapes the
/// result: both endpoints, both scopes with their types, the masks and the mode.
std::string StateKey(std::string_view kind, const TableSides& table);

}  // namespace dbsync::capture
