#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "transfer/model/schema.h"
#include "transfer/model/spool.h"

namespace dbsync::inline model {

/// One row that differs, as the destination encodes it. It lasts for the call that gets it.
struct RowChange {
  std::optional<Row> old_row;        ///< An insert has none.
  std::optional<Row> new_row;        ///< A delete has none.
  const std::vector<bool>& changed;  ///< For an update, the columns that differ.
};

using ChangeSink = std::function<void(const RowChange&)>;

/// What one table of the destination needs, however that was found. Any thread may add; read it once it is sealed.
class ChangeSet {
 public:
  /// The arguments must outlive it.
  ChangeSet(const Scope& dest, SpillSpace& space);

  void Add(const RowChange& change);

  /// What the finder has learnt on the way, and a writer can do without.
  struct Hints {
    std::int64_t dest_rows = 0;  ///< In scope. Statistics may lag.
    std::string delete_filter;   ///< All rows to delete meet it.
  };

  /// Gives back the memory that adding took.
  void Seal(Hints hints);

  const Spool& inserts() const { return inserts_; }
  const Spool& updates() const { return updates_; }
  const Spool& deletes() const { return deletes_; }  ///< Keys or, if there is none, whole rows.
  const Hints& hints() const { return hints_; }
  std::uint64_t size() const { return inserts_.size() + updates_.size() + deletes_.size(); }
  bool empty() const { return size() == 0; }

  /// The keys of the updated rows that give up a value in a unique index.
  const Spool& KeysFreeingUniqueValues() const { return KeysChanging(UniqueColumns()); }

  /// The keys of those in which one of these columns changes, if they are those of a foreign key with an action.
  const Spool& KeysChanging(const std::vector<std::string>& columns) const;

  /// Does an update change any of these columns?
  bool Changes(const std::vector<std::string>& columns) const;

 private:
  std::vector<std::string> UniqueColumns() const;
  std::set<std::size_t> Positions(const std::vector<std::string>& columns) const;

  const Scope& dest_;
  std::mutex mutex_;  // Guards all below.
  Spool inserts_;
  Spool updates_;
  Spool deletes_;
  std::map<std::set<std::size_t>, Spool> watched_;  ///< For some sets of columns, the keys of the updates to them.
  std::vector<bool> changed_;
  Hints hints_;
};

}  // namespace dbsync::inline model
