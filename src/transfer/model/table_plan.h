#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include <set>
#include "core/contract.h"
#include "transfer/model/schema.h"

namespace dbsync {

/// The tables that inherit from the destination's.
struct DestDescendants {
  std::set<TableName> in_scope;
  std::set<TableName> unmatched;  ///< Out of scope, although they are neither synced on their own nor excluded.
};

/// What a run does with one table. The two scopes' columns pair up by position.
struct TablePlan {
  std::shared_ptr<const TableSpec> spec;
  std::string label;
  std::string dest_label;
  Scope source;
  Scope dest;
  std::vector<const Mask*> masks;  ///< For each column; null for most.
  bool create = false;             ///< `dest.table` is a definition, and does not exist yet.
  std::vector<std::size_t> added;  ///< The columns that the destination lacks. They read as NULL until they are added.
  bool allow_empty_source = false;
  bool is_named = true;  ///< It has an entry of its own, and not just a pattern.
  DestDescendants descendants;
  std::vector<std::string> warnings;  ///< For every run.
  std::vector<std::string> notices;   ///< For `check`, and for a run that makes the table or adds to it.

  std::size_t key_size() const { return source.key_size; }
  /// True if the source itself keeps the keys that reach the destination apart.
  bool KeyIsTrusted() const;
  /// An estimate of the larger side.
  std::int64_t Bytes() const { return std::max(source.table.bytes, dest.table.bytes); }
};

}  // namespace dbsync
