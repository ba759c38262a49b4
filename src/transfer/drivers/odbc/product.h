#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::odbc {

/// A transaction that has only ODBC's own guarantees. A product may know more of it.
class PlainSnapshot : public Snapshot {
 public:
  explicit PlainSnapshot(Connection& connection) : connection_(connection) { connection.Rollback(); }

  bool Covers(const std::string& /*query*/) override { return true; }
  void Check() override {}
  bool BlocksWriter() override { return false; }
  OpenWriters* open_writers() override { return nullptr; }
  std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& /*others*/) override { return {}; }
  void End() override { connection_.Rollback(); }

 private:
  Connection& connection_;
};

/// Finds what else one transaction has written.
class WriteWatch {
 public:
  virtual ~WriteWatch() = default;

  /// Hears of each change that was applied.
  virtual void Note(const Change& change, std::uint64_t affected) = 0;
  virtual SideEffects FindSideEffects() = 0;
};

/// What ODBC does not tell of a session's database, asked as the product's native driver asks it. Methods with the
/// names of a `Session`'s or a `Catalog`'s do their part of those.
class Product {
 public:
  /// They must outlive the product.
  struct Context {
    Connection& connection;
    const OdbcDialect& dialect;
    const Endpoint& endpoint;
    const Access& access;
  };

  virtual ~Product() = default;

  /// These two correct and complete what ODBC's catalog gave.
  virtual void Amend(Listing& listing) = 0;
  virtual void Amend(std::vector<Table>& tables) = 0;

  /// The same for a query of the contract's. Throws if the product would misread it.
  virtual void Amend(const std::string& query, std::vector<Column>& columns) = 0;

  virtual std::string Identify(const std::vector<TableName>& tables) = 0;
  virtual void Lock(const LockRequest& request) = 0;
  virtual std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<std::string>& queries) = 0;
  virtual std::unique_ptr<WriteWatch> WatchWrites() = 0;
};

std::unique_ptr<Product> PostgresProduct(const Product::Context& context);
std::unique_ptr<Product> MysqlProduct(const Product::Context& context);
std::unique_ptr<Product> SqliteProduct(const Product::Context& context);

/// Takes the server's lock for each table, which `Quirks::lock` names.
void LockEach(const Product::Context& context, const std::vector<TableName>& tables);

/// What follows the verb of an insert or update in SQLite, so that a conflict fails it.
std::string ConflictClause(Connection& connection, const TableName& table);

/// Takes from the native driver's description of a table what links it to others.
inline void CopyRelations(const Table& native, Table& table) {
  table.foreign_keys = native.foreign_keys;
  table.referrers = native.referrers;
  table.ancestors = native.ancestors;
  table.descendants = native.descendants;
}

}  // namespace dbsync::drivers::odbc
