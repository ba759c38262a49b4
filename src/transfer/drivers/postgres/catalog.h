#pragma once

#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/postgres/connection.h"
#include "transfer/drivers/text_rows.h"

namespace dbsync::postgres {

/// Reads table definitions through libpqxx, on a connection of its own. Use from one thread at a time.
class Catalog {
 public:
  Catalog(Endpoint endpoint, std::stop_token stop);

  /// Connects, if it can.
  void Prepare();
  Listing List();
  std::vector<Table> Describe(const std::vector<TableName>& names);
  /// Columns with the fields' names and types.
  std::vector<Column> Resolve(const std::vector<Connection::Field>& fields);

  /// Does LOCK TABLE take this table, as of `List`? Any thread may ask.
  bool IsLockable(const TableName& table) const { return lockable_.contains(table); }
  /// Did `List` come across this schema? Any thread may ask.
  bool HasSeen(const std::string& schema) const { return schemas_.contains(schema); }

 private:
  struct Link;
  using TablesByOid = std::map<std::string, Table*>;

  TextRows Query(std::string sql);
  void AddColumns(const TablesByOid& tables, const std::string& oids);
  void AddIndexes(const TablesByOid& tables, const std::string& oids);
  void AddConstraints(const TablesByOid& tables, const std::string& oids);
  std::vector<Prerequisite> Prerequisites(std::int64_t type);

  Endpoint endpoint_;
  std::stop_token stop_;
  std::shared_ptr<Link> link_;
  std::set<TableName> lockable_;
  std::set<std::string> schemas_;
  std::map<std::pair<std::int64_t, int>, Column> types_;  ///< By OID and modifier.
};

}  // namespace dbsync::postgres
