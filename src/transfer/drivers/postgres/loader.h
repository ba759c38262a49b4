#pragma once

#include <optional>

#include "transfer/drivers/postgres/catalog.h"
#include "transfer/drivers/postgres/connection.h"
#include "transfer/drivers/postgres/listing.h"
#include "transfer/drivers/postgres/locks.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::postgres {

/// Defines tables and columns on one connection, and fills new tables.
class Loader final : public BulkLoader {
 public:
  Loader(Connection& connection, const Access& access, const Database& database, const Lister& lister,
         CatalogReader& catalog)
      : connection_(connection),
        access_(access),
        database_(database),
        dialect_(database.dialect()),
        lister_(lister),
        catalog_(catalog) {}

  void Create(const Table& table, bool shared, const Notify& notify) override;
  TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) override;
  void Complete(const Table& table, const Notify& notify) override;
  void AwaitWriters(const TableName& work) override;
  void Discard(const TableName& work) override;

  // These work inside the transaction that changes existing tables.
  void AddColumn(const TableName& table, const Column& column);
  void CompleteColumns(const Additions& additions, const Notify& notify);
  void Publish(const std::vector<const Table*>& created, LockBudget& budget, const Notify& notify);
  /// Past the column's values, and past `last`.
  void AdvanceSequence(const Table& table, const Column& column, std::optional<std::int64_t> last = {});

 private:
  void CheckType(const Column& column);
  std::string Definition(const Column& column);
  void SetDefault(const Table& table, const TableName& on, const Column& column, const Notify& notify);
  void CreateIndexes(const Table& table, const TableName& work, const Notify& notify);
  void AddForeignKeys(const Table& table, const Notify& notify);
  void RenameParts(const Table& table);
  void Commit();

  Connection& connection_;
  const Access& access_;
  const Database& database_;
  const Dialect& dialect_;
  const Lister& lister_;
  CatalogReader& catalog_;
  std::optional<std::uint64_t> creating_;  ///< The open transaction that makes and loads a table.
};

// What loads and changes share.

/// Starts a transaction with `first`, and returns its id. `answer` gets the rows of the first query there.
std::uint64_t BeginWriting(Connection& connection, const Access& access, const std::string& first,
                           TextRows* answer = nullptr);

/// `target` is a table's name, with or without a list of the columns. Returns how many rows the server took.
std::uint64_t CopyRows(Connection& connection, const Dialect& dialect, const std::string& target,
                       const std::vector<Column>& columns, RowReader& rows, bool freeze = false);

}  // namespace dbsync::drivers::postgres
