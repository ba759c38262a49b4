#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/postgres/connection.h"

namespace dbsync::drivers::postgres {

using TablesByOid = std::map<std::string, Table*>;

/// The queries `kRelatives` and `kConstraints`. `families` are those that `kTables` gave.
std::array<std::string, 2> RelationQueries(const TablesByOid& tables, const std::vector<std::string>& families);

/// Adds constraints, foreign keys and relatives from the answers to `kRelatives` and `kConstraints`.
void AddRelations(const TablesByOid& tables, const TextRows& relatives, const TextRows& constraints);

/// For a column, by its quoted name, that holds the OIDs of large objects.
Obstacle LargeObjectsIn(const std::string& name);

/// Reads definitions on a session's own connection, so that they are those of the tables that it has locked.
class CatalogReader {
 public:
  CatalogReader(Connection& connection, const Dialect& dialect, bool is_source)
      : connection_(connection), dialect_(dialect), is_source_(is_source) {}

  std::vector<Table> Describe(const std::vector<TableName>& names);
  /// The columns of a query.
  std::vector<Column> Describe(const std::string& query);
  /// The `Type::definition` of the type that has this name here.
  std::string DefinitionOf(const std::string& type);

 private:
  TextRows Query(const std::string& sql) { return connection_.Inspect(sql).at(0); }
  /// Columns with the fields' names and types.
  std::vector<Column> Resolve(const std::vector<Connection::Field>& fields);
  /// `oid` is SQL.
  void AddDefinition(const std::string& oid, Column& column);
  void AddColumns(const TablesByOid& tables, const TextRows& rows);
  /// `from` is a table or a query.
  void FindLargeObjects(const std::string& from, Column& column);

  Connection& connection_;
  const Dialect& dialect_;
  bool is_source_;
  std::map<std::pair<std::int64_t, int>, Column> types_;  ///< By OID and modifier.
  std::map<std::string, bool> holds_oids_;                ///< By a type's name: whether they are in an array.
};

}  // namespace dbsync::drivers::postgres
