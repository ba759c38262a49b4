#pragma once

#include <map>

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/loader.h"

namespace dbsync::drivers::mysql {

/// transaction_keyless.cpp has its part for tables without a key, and transaction_circular.cpp for cycles of foreign
/// keys.
class Transaction final : public ChangeWriter {
 public:
  /// With `shares_tables`, other parts of the run may be writing to them.
  Transaction(Connection& connection, const Dialect& dialect, CatalogReader& catalog, Loader& loader,
              std::vector<TableName> tables, bool shares_tables);
  ~Transaction() override;

  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  void CompleteColumns(const Additions& additions, const Notify& notify) override;
  void AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) override;
  SideEffects FindSideEffects() override;
  void Rollback() override;
  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  /// A table's rows, joined to the staged ones of the same key.
  struct Pairs {
    std::string join;
    std::string where;
    bool scans_table = false;
  };

  void Begin();
  void ApplyOne(const Change& change);
  std::uint64_t Insert(const Change& change, const std::string& table, const std::vector<Column>& columns,
                       Inserter::Loading loading);
  /// Puts the change's rows into the temporary table. Without a key, it returns no pairs.
  Pairs Stage(const Change& change);
  std::uint64_t Count(const Pairs& pairs);
  /// `values` has SQL by column.
  std::string UpdateOf(const Scope& scope, const Pairs& pairs, std::map<std::string, std::string> values) const;
  /// Can a foreign key refer to what the staged change deletes or alters?
  bool ReachesIndex(const Change& change, const Pairs& pairs);
  /// Returns what `write` does, which makes the change, and notes cascades that the plan cannot know of.
  std::uint64_t Watched(const Change& change, const Pairs& pairs, const std::function<std::uint64_t()>& write);
  std::uint64_t ChangeByKey(const Change& change, const Pairs& pairs);

  std::uint64_t DeleteCopies(const Scope& scope, const std::vector<Column>& staged);
  std::uint64_t DeleteAndPutBack(const Scope& whole, const std::string& twins);

  void ApplyCircular(std::span<const Change> changes);
  void ApplyUnchecked(const std::vector<Change>& changes);
  /// Turns the checks of foreign keys off for inserts alone.
  void ApplyChecked(std::span<const Change> changes);
  /// Lets the change's rows refer to none of the group's, where they can.
  void Detach(const Change& change, std::span<const Change> group);
  void DeleteInRounds(std::vector<Change> changes);

  Connection& connection_;
  const Dialect& dialect_;
  CatalogReader& catalog_;
  Loader& loader_;
  std::vector<TableName> written_;
  bool shares_tables_;
  std::map<TableName, std::string> unseen_cascades_;
  std::vector<std::function<void()>> after_commit_;
  std::vector<std::string> undo_;  ///< Drops the columns that were added, since a rollback does not.
};

}  // namespace dbsync::drivers::mysql
