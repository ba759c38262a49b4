// Where the store has no record of earlier runs, the rows themselves show what those have copied.
#pragma once

#include <cstdint>

#include "transfer/ports/session_pool.h"

namespace dbsync::guards {

struct Overlap {
  std::uint64_t rows = 0;    ///< In the destination's scope.
  std::uint64_t shared = 0;  ///< Those among them that the source's has too.

  bool IsMostly() const { return shared > rows / 2; }
};

/// Compares two scopes of as many columns by their values' text. Rows that end in NULL, or in `ignored`, do not count.
Overlap FindOverlap(const Scope& source, const Scope& dest, const Sides& sides, Cell ignored = {});

/// The scope's key and one more column, in all of the table's rows.
Scope KeyAnd(const Column& column, const Scope& scope);

}  // namespace dbsync::guards
