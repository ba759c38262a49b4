#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/mysql/grants.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::mysql {

inline constexpr std::array<std::string_view, 2> kSnapshotEngines = {"InnoDB", "ROCKSDB"};

/// Reads definitions through Connector/C++, on a connection of its own. Use from one thread at a time.
/// What concerns the whole server is in catalog.cpp, and single tables are in catalog_tables.cpp.
class CatalogReader {
 public:
  CatalogReader(Endpoint endpoint, const Access& access);
  /// Asks through another library's connection, whose session has backslash escapes. `querier` returns the rows of all
  /// of a statement's results.
  CatalogReader(TextQuery querier, bool is_dest) : is_dest_(is_dest), querier_(std::move(querier)) {}

  /// Comes first. `flavour` and `encrypted` are those of a connection that the URL has already made.
  Listing List(Flavour flavour, bool encrypted, std::vector<std::string> schemas);
  std::vector<Table> Describe(const std::vector<TableName>& names);
  /// Nullopt if the user may not read them all.
  std::optional<std::vector<std::string>> TriggerBodies(const Table& table);
  /// False if the query may read a table that has no snapshots.
  bool IsTransactional(const std::string& query);

  /// These two are for any thread.
  const Grants& grants() const { return grants_; }
  bool IsInnoDb(const TableName& table) const { return innodb_.contains(table); }

 private:
  struct Link;
  /// The tables of one schema, by name.
  struct Group {
    std::string schema;
    std::map<std::string, Table*> tables;

    std::string Condition(std::string_view schema_column, std::string_view name_column) const;
  };

  /// A table without snapshots, or a view or a function, which may read one.
  struct Suspect {
    std::string name;
    bool is_table = false;
    std::string definition;  ///< A view's, if the user may read it.
  };

  TextRows Query(std::string sql);
  /// A row with the name and the definition of each of the tables that the user may see whole.
  TextRows ShowCreate(const std::string& schema, const std::set<std::string>& tables);
  /// Calls `visit` with the rows of the group's tables, whose names are in the first column.
  void Visit(const Group& group, std::string sql, const std::function<void(Table&, const TextRow&)>& visit);
  void AddColumns(const Group& group);
  void AddChecks(const Group& group);
  void AddIndexes(const Group& group);
  void AddForeignKeys(const Group& group);
  void AddStorage(const Group& group);
  void AddTriggers(const Group& group);
  void ReadGrants(const std::string& account, bool ignores_case);
  bool ReadsSuspect(const std::string& sql, std::set<const Suspect*>& seen) const;

  Endpoint endpoint_;
  std::stop_token stop_;
  bool is_dest_;
  std::shared_ptr<Link> link_;
  TextQuery querier_;
  Flavour flavour_ = Flavour::kMariaDb;
  bool encrypted_ = false;
  Grants grants_;
  std::set<TableName> innodb_;
  std::optional<std::vector<Suspect>> suspects_;
};

}  // namespace dbsync::drivers::mysql
