#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"

namespace dbsync::odbc {

/// What ODBC does not tell of a session's database, asked as the product's native driver asks it. This class stands
/// for a product that has none. Methods with the names of a `Session`'s do their part of those.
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
  virtual void Amend(Listing& /*listing*/) {}
  virtual void Amend(std::vector<Table>& /*tables*/) {}
  /// The same for a query of the contract's. Throws if the product would misread it.
  virtual void Amend(const std::string& /*query*/, std::vector<Column>& /*columns*/) {}

  /// Comes before the tables are pinned.
  virtual void BeginSnapshot(const std::vector<std::string>& /*queries*/) {}
  virtual bool IsTransactional(const std::string& /*query*/) { return true; }
  virtual void CheckSnapshot() {}
  virtual bool HasWaitingWriter() { return false; }
  virtual bool SeesOpenWriters() { return false; }
  virtual std::string OpenWriters() { return {}; }
  virtual bool HaveEnded(const std::string& /*writers*/, const Scope& /*scope*/, const Column& /*cursor*/,
                         const std::string& /*window*/) {
    return true;
  }

  virtual void ExpectWrites(const ExpectedWrites& /*writes*/) {}
  /// Comes before the tables are locked.
  virtual void Lock(const std::vector<TableName>& /*tables*/) {}
  virtual std::string Identify(const std::vector<TableName>& /*tables*/) { return {}; }
  /// Comes before the tables are pinned.
  virtual void BeginWrite() {}
  /// What follows the verb of an insert or update, so that a conflict fails it.
  virtual std::string OnConflict(const TableName& /*table*/) { return {}; }
  /// Follows each change that was applied.
  virtual void Note(const Change& /*change*/, std::uint64_t /*affected*/) {}
  virtual SideEffects FindSideEffects() { return {.anywhere = true}; }
};

std::unique_ptr<Product> PostgresProduct(const Product::Context& context);
std::unique_ptr<Product> MysqlProduct(const Product::Context& context);
std::unique_ptr<Product> SqliteProduct(const Product::Context& context);

/// Takes from the native driver's description of a table what links it to others.
inline void CopyRelations(const Table& native, Table& table) {
  table.foreign_keys = native.foreign_keys;
  table.referrers = native.referrers;
  table.ancestors = native.ancestors;
  table.descendants = native.descendants;
}

}  // namespace dbsync::odbc
