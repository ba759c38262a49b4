#pragma once

#include "transfer/drivers/odbc/dialect.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::odbc {

/// Defines tables and columns on one connection, and fills new tables. In SQLite it never commits.
class Loader final : public BulkLoader {
 public:
  Loader(Connection& connection, const OdbcDialect& dialect, const Database& database)
      : connection_(connection), dialect_(dialect), quirks_(dialect.quirks()), database_(database) {}

  void Create(const Table& table, bool shared, const Notify& notify) override;
  TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) override;
  void Complete(const Table& table, const Notify& notify) override;
  void AwaitWriters(const TableName& /*work*/) override {}  // No load through ODBC is resumed.
  void Discard(const TableName& work) override;

  // These serve the transaction that changes existing tables.
  std::string Definition(const Table& table, const Column& column, const Notify& notify) const;
  std::optional<std::string> TryRun(const std::string& sql);
  void Publish(const std::vector<const Table*>& created, const Notify& notify);

 private:
  void Commit();
  void SetChecks(bool on);
  void Rename(const TableName& from, const TableName& to);

  Connection& connection_;
  const OdbcDialect& dialect_;
  const Quirks& quirks_;
  const Database& database_;
};

}  // namespace dbsync::drivers::odbc
