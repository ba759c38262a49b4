#pragma once

#include <map>
#include <set>
#include <vector>

#include "transfer/write/target.h"

namespace dbsync::write {

using TablesByName = std::map<TableName, const Target*>;

/// Finds the rows that foreign keys' actions would write, before the writes that set them off. Servers differ in what
/// they count afterwards, and none tells a cascade from a trigger. It works inside the destination's transaction.
class CascadeGuard {
 public:
  /// The arguments must outlive it.
  CascadeGuard(const TablesByName& tables, SessionPool& dest) : tables_(tables), dest_(dest) {}

  /// Throws if deleting the table's rows, or updating them, would write to a row that the run does not mean to.
  void CheckWrites(const Target& parent);

  /// The same for giving these columns of the rows with these keys a temporary value.
  void CheckPlaceholders(const Target& parent, const std::vector<std::size_t>& columns, const Spool& keys);

  /// Follows the writes. Throws if they have reached a child that could not be read before. Returns the tables in
  /// which rows other than the run's own may have changed.
  std::set<TableName> Finish(const SideEffects& effects) const;

 private:
  struct Child {
    Table table;
    const Target* target = nullptr;  ///< If it is synced, or its rows are those of a table that is.
  };

  const Child& ChildOf(const ForeignKey& key);
  void Check(const Target& parent, const ForeignKey& key, const Spool& rows, bool deleting, int depth = 0);

  /// With `in_other_shards`, the child's rows that are not this shard's go there, and do not count.
  std::uint64_t CountUnintended(const Target& parent, const ForeignKey& key, const Spool& rows, Spool* in_other_shards);

  const TablesByName& tables_;
  SessionPool& dest_;
  std::map<TableName, Child> children_;
  std::set<TableName> allowed_;        ///< Those that cascades may reach, as the contract allows.
  std::map<TableName, Error> unread_;  ///< Children that the user may not read, with the error for a write to them.
};

}  // namespace dbsync::write
