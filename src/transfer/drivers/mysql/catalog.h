#pragma once

#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/drivers/text_rows.h"

namespace dbsync::mysql {

/// Reads table definitions through Connector/C++, on a connection of its own. Use from one thread at a time.
class Catalog {
 public:
  Catalog(Endpoint endpoint, std::stop_token stop);

  /// Comes first. `flavour` and `encrypted` are those of a connection that the URL has already made.
  Listing List(Flavour flavour, bool encrypted, std::vector<std::string> schemas);
  std::vector<Table> Describe(const std::vector<TableName>& names);

 private:
  struct Link;
  /// The tables of one schema, by name.
  struct Group {
    std::string schema;
    std::map<std::string, Table*> tables;

    std::string Condition(std::string_view schema_column, std::string_view name_column) const;
  };

  using ForeignKeys = std::map<std::pair<std::string, std::string>, ForeignKey>;  ///< By their table and name.

  TextRows Query(std::string sql);
  /// A row with the name and the definition of each of the tables that the user may see whole.
  TextRows ShowCreate(const std::string& schema, const std::set<std::string>& tables);
  /// Calls `visit` with the rows of the group's tables, whose names are in the first column.
  void Visit(const Group& group, std::string sql, const std::function<void(Table&, const TextRow&)>& visit);
  void AddColumns(const Group& group);
  void AddChecks(const Group& group);
  void AddIndexes(const Group& group);
  void AddForeignKeys(const Group& group);
  void AddActions(const Group& group, ForeignKeys& keys);

  Endpoint endpoint_;
  std::stop_token stop_;
  std::shared_ptr<Link> link_;
  Flavour flavour_ = Flavour::kMariaDb;
  bool encrypted_ = false;
};

}  // namespace dbsync::mysql
