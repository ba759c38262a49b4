#pragma once

#include <string>

namespace dbsync {

/// Which of a scope's rows are read, as conditions in each side's SQL.
struct Selection {
  std::string source;
  std::string dest;
  /// The source's condition means nothing in the destination, so its rows are looked up there by their keys.
  bool by_key = false;
  /// That side finds the rows through an index, so reading it in slices would only repeat the search.
  bool source_is_direct = false;
  bool dest_is_direct = false;
};

}  // namespace dbsync
