#pragma once

#include <map>
#include <string>
#include <vector>

#include "transfer/model/schema.h"

namespace dbsync::inline ports {

struct Listing {
  struct Entry {
    TableName name;
    bool ordinary = true;    ///< Patterns match it: it is no view, partition or part of an extension.
    std::string unreadable;  ///< Why no user can read it on this server. Patterns then skip it, with a notice.
  };

  std::string identity;           ///< Equal for two URLs that reach the same tables.
  std::vector<std::string> path;  ///< The schemas in which a bare name is looked up; tables are made in the first.
  std::vector<Entry> tables;
  /// The schemas that may have tables or columns which the server hides from this user. A pattern fails on them.
  std::map<std::string, Obstacle> incomplete;
};

/// What a run may do with one table.
struct TableUse {
  const Scope* scope = nullptr;
  bool create = false;  ///< `scope->table` is a definition.
  bool add_columns = false;
  bool insert = false;
  bool update = false;
  bool remove = false;
  bool watch_cascades = false;  ///< It must be able to tell where an update or a delete cascades to.
};

/// A type that the contract has chosen for a new column.
struct TypeRequest {
  std::string name;                 ///< In the engine's words, or "enum" or "array" for its own kind of those.
  std::vector<std::string> labels;  ///< For an enum.
  std::string enum_name;            ///< Quoted, for an engine whose enums have names.
  bool is_new = false;              ///< Then another type of that name is a duplicate error.
};

/// What a database says of its tables, inside whatever transaction its session has open.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// `schemas` are those that the contract may be naming.
  virtual Listing List(const std::vector<std::string>& schemas) = 0;

  /// In the order given. A table that is gone has no columns.
  virtual std::vector<Table> DescribeTables(const std::vector<TableName>& tables) = 0;

  /// The names and types of a query's columns.
  virtual std::vector<Column> DescribeQuery(const std::string& sql) = 0;

  /// A column with that type and its prerequisites, and nothing else. Throws if the engine has no such type.
  virtual Column DescribeType(const TypeRequest& request) = 0;

  /// Nullopt if a transaction of this user's can skip the table's triggers.
  virtual std::optional<Obstacle> WhyTriggersMustFire(const Table& table) = 0;

  /// Tells these tables from others that may take their names while the session does not hold them.
  virtual std::string Identify(const std::vector<TableName>& tables) = 0;

  /// The GRANT statements for what the user is known to lack to read each scope, and to write it as its use says.
  virtual std::vector<std::string> MissingGrants(const std::vector<TableUse>& uses) = 0;
};

}  // namespace dbsync::inline ports
