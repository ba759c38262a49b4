#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "transfer/model/row.h"
#include "transfer/model/schema.h"

namespace dbsync::inline ports {

using Notify = std::function<void(std::string)>;

/// The server's numbers for transactions of dbsync's, where its `ChangeDetector` can tell their rows from others.
using TransactionIds = std::vector<std::uint64_t>;

/// Differences of one kind, for one table.
struct Change {
  enum class Action { kInsert, kUpdate, kDelete };

  Action action = Action::kInsert;
  const Scope* scope = nullptr;
  std::uint64_t count = 0;
  /// Opens the rows, as often as needed: the new ones, or for a delete their keys. An update sets every column past
  /// the key. Without a key, a delete has whole rows, and removes one copy for each.
  std::function<std::unique_ptr<RowReader>()> open;
  std::int64_t table_rows = 0;  ///< An estimate of the rows in scope, by which a driver may choose its join.
};

/// Throws a transient error unless `affected` is what `change` has to affect.
void ExpectAffected(const Change& change, std::uint64_t affected);

/// Where a transaction has written more rows than `ChangeWriter::Apply` was given. It may name too much, but never too
/// little, except for cascades on an engine that does not count them: the plan follows those by the foreign keys.
struct SideEffects {
  std::set<TableName> tables;    ///< With a partition or an inheriting table come its ancestors.
  bool anywhere = false;         ///< There may be others.
  bool counts_cascades = false;  ///< `tables` has those that cascades have reached too.
  /// The tables whose writes may have cascaded into one that the user cannot see, each with the GRANT to see it.
  std::map<TableName, std::string> unseen_cascades;
};

/// Makes and fills new tables under their work names, where no reader looks for them.
class BulkLoader {
 public:
  virtual ~BulkLoader() = default;

  /// Makes the table, empty. Unless `shared`, only this loader may fill it.
  virtual void Create(const Table& table, bool shared, const Notify& notify) = 0;

  /// Adds the rows to a work table, calls `before_commit`, and commits them.
  virtual TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) = 0;

  /// Builds the table's key and indexes.
  virtual void Complete(const Table& table, const Notify& notify) = 0;

  /// Returns once no other session has a transaction open that has written to the work table.
  virtual void AwaitWriters(const TableName& work) = 0;

  /// Drops a work table, if it is there.
  virtual void Discard(const TableName& work) = 0;
};

struct WriteRequest {
  std::vector<TableName> tables;            ///< They keep their definitions while the transaction lasts.
  std::vector<Prerequisite> types;          ///< The `growth` of each stays, even after a rollback.
  std::vector<TableName> without_triggers;  ///< Among `tables`. The catalog has not objected.
};

/// The one transaction that changes existing tables. Its session reads what it has written, and must outlive it.
class ChangeWriter {
 public:
  virtual ~ChangeWriter() = default;

  /// On some engines this commits, so a transaction that has changed rows cannot add columns.
  virtual void AddColumn(const TableName& table, const Column& column) = 0;

  /// Makes the changes in their order. If `circular`, their foreign keys need hold only at the end.
  virtual void Apply(std::span<const Change> changes, bool circular) = 0;

  /// Takes effect with the commit, which `additions` must outlive. What the rows or the server refuse is only a notice.
  virtual void CompleteColumns(const Additions& additions, const Notify& notify) = 0;

  /// Has the column's `identity` go on after `last`, unless it is past that. A refusal is only a notice.
  virtual void AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) = 0;

  /// Runs the triggers that were deferred, and tells what else the transaction has written so far.
  virtual SideEffects FindSideEffects() = 0;

  virtual void Rollback() = 0;

  /// Commits, and gives the `created` tables their names and foreign keys.
  virtual TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) = 0;
};

}  // namespace dbsync::inline ports
