#pragma once

#include <cstddef>
#include <string>
#include "core/contract.h"

namespace dbsync::inline model {

/// How long a table's or a column's name may be; 0 is no limit.
struct NameLimit {
  std::size_t bytes = 0;
  std::size_t characters = 0;
};

/// The name in that style, cut at a character's end to fit the limit, as PostgreSQL would cut it.
std::string Restyle(const std::string& name, NameStyle style, NameLimit limit);

/// For an index or a constraint, whose name only has to be unique: a long one ends in a hash of the whole.
std::string Shorten(const std::string& name, NameLimit limit);

}  // namespace dbsync::inline model
