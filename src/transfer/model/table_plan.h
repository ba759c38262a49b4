#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "transfer/model/buckets.h"
#include "transfer/model/naming.h"
#include "transfer/model/options.h"
#include "transfer/model/schema.h"

namespace dbsync::inline model {

/// Tables of at least this size are worth more than one thread.
inline constexpr std::int64_t kLargeTableBytes = std::int64_t{4} << 20U;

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

struct CursorColumn {
  Column column;
  bool is_masked = false;  ///< Its values must not reach the store, so every run reads all rows.
};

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
  Additions additions;
  bool allow_empty_source = false;
  bool is_named = true;  ///< It has an entry of its own, and not just a pattern.
  DestDescendants descendants;
  bool deletes = false;  ///< Rows that the source lacks are deleted.
  KeyHashing hashing;
  Shard shard;
  Selection shard_rows;
  std::optional<CursorColumn> cursor;  ///< Absent also if the contract has one that could miss rows.
  std::optional<int> threads;          ///< If the user has chosen.
  std::string mask_key;
  NameLimit name_limit;               ///< The destination's.
  std::vector<std::string> warnings;  ///< For every run.
  std::vector<std::string> notices;   ///< For `check`, and for a run that makes the table or adds to it.

  std::size_t key_size() const { return source.key_size; }
  /// What the contract calls a column of the source in the destination, but for its letter case.
  std::string DestName(const std::string& column) const;

  /// The position among `columns`, which are the source's, of the one that the destination calls `name`.
  std::optional<std::size_t> FindByDestName(const std::vector<Column>& columns, const std::string& name) const;

  /// The column of the destination's table that a column of the source goes to; null if there is none.
  const Column* FindInDest(const std::string& column) const;

  /// True if the zero dates in this column of the source arrive as NULL.
  bool Nullifies(const Column& column) const {
    return spec->zero_dates == ZeroDates::kNullify &&
           (column.type.kind == Kind::kDate || column.type.kind == Kind::kTimestamp) &&
           (column.type.has_zero_dates || column.type.dynamic);
  }

  /// True if the source itself guarantees that the keys which reach the destination are unique.
  bool KeyIsTrusted() const;
  /// An estimate of the larger side.
  std::int64_t Bytes() const { return std::max(source.table.bytes, dest.table.bytes); }

  /// How many threads may work on it. Unless the user has chosen, one for each core or else `wish`, up to 8.
  std::size_t Threads(std::size_t wish = 0) const;

  /// Is it worth all of them? Other tables are distributed among the threads.
  bool IsLarge() const;
};

/// The rule for one of `columns`, which `rules` may name in another letter case; null if there is none.
const std::string* FindRule(const std::map<std::string, std::string>& rules, const std::vector<Column>& columns,
                            const std::string& column);

}  // namespace dbsync::inline model
