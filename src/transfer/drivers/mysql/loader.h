#pragma once

#include "transfer/drivers/mysql/inserter.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::mysql {

/// Undoing a load takes longer than the load, so a loader commits after about so many bytes.
inline constexpr std::int64_t kPortionBytes = std::int64_t{16} << 20U;

/// Defines tables and columns on one connection, and fills new tables.
class Loader final : public BulkLoader {
 public:
  Loader(Connection& connection, const Database& database)
      : connection_(connection), database_(database), dialect_(database.dialect()) {}

  void Create(const Table& table, bool shared, const Notify& notify) override;
  TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) override;
  void Complete(const Table& table, const Notify& notify) override;
  void AwaitWriters(const TableName& work) override;
  void Discard(const TableName& work) override;

  // These serve the transaction that changes existing tables.
  std::string Definition(const Column& column);
  void CompleteColumns(const Additions& additions, const Notify& notify);
  void Publish(const std::vector<const Table*>& created, const Notify& notify);
  Inserter& inserter() { return inserter_; }

 private:
  void AddIndexesAndExtras(const Table& table, const TableName& on, const Notify& notify);
  /// `now` is `key` with the names that its tables have for now. Checks must be off.
  void AddForeignKey(const Table& table, const ForeignKey& key, const ForeignKey& now, const Notify& notify);
  void CreateInSteps(const Table& table, const std::string& key, const Notify& notify);

  Connection& connection_;
  const Database& database_;
  const Dialect& dialect_;
  Inserter inserter_{connection_, dialect_};
};

/// The query for how many of the key's child rows have no parent.
std::string CountOrphans(const Dialect& dialect, const ForeignKey& key);

}  // namespace dbsync::drivers::mysql
