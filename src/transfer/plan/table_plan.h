#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "transfer/drivers/schema.h"

namespace dbsync {

/// What a run does with one table. The two scopes' columns pair up by position.
struct TablePlan {
  const TableSpec* spec = nullptr;
  std::string label;
  std::string dest_label;
  Scope source;
  Scope dest;
  std::vector<const Mask*> masks;  ///< For each column; null for most.
  bool create = false;             ///< `dest.table` is a definition, and does not exist yet.
  std::vector<std::size_t> added;  ///< The columns that the destination lacks. They read as NULL until they are added.
  bool allow_empty_source = false;
  std::vector<std::string> notices;

  std::size_t key_size() const { return source.key_size; }
  /// True if the source itself keeps the keys that reach the destination apart.
  bool KeyIsTrusted() const;
  /// An estimate of the larger side.
  std::int64_t Bytes() const { return std::max(source.table.bytes, dest.table.bytes); }
};

}  // namespace dbsync
