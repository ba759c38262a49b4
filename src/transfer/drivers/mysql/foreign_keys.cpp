#include "transfer/drivers/mysql/foreign_keys.h"

#include <fmt/format.h>

#include <map>

#include "core/strings.h"
#include "transfer/drivers/mysql/dialect.h"

namespace dbsync::drivers::mysql {
namespace {

struct Found {
  ForeignKey key;
  bool has_actions = false;
};
using Keys = std::map<std::pair<TableName, std::string>, Found>;  ///< By their table and name.

/// The row has the child's schema and table, the key's name, a column, and the parent's schema, table and column.
Found& AddColumnPair(const TextRow& row, Keys& keys) {
  Found& found = keys[{{row[0], row[1]}, row[2]}];
  found.key.child = {row[0], row[1]};
  found.key.name = row[2];
  found.key.columns.push_back(row[3]);
  found.key.parent = {row[4], row[5]};
  found.key.parent_columns.push_back(row[6]);
  return found;
}

Keys ListKeys(const ForeignKeyReader& reader, const std::string& schema) {
  constexpr std::string_view kSelect =
      "select table_schema, table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,"
      " referenced_column_name, ordinal_position from information_schema.key_column_usage where ";
  std::string sql =
      fmt::format("{}referenced_table_name is not null and table_schema = {}", kSelect, QuoteText(schema));
  if (reader.other_schemas && !reader.has_process) {
    sql += fmt::format(" union all {0}{1} and cast(table_schema as binary) <> {2} and referenced_table_schema = {2}",
                       kSelect, IsUserSchema("table_schema"), QuoteText(schema));
  }
  Keys keys;
  for (const TextRow& row : reader.query(sql + " order by 8")) AddColumnPair(row, keys);
  return keys;
}

/// InnoDB's own list is complete, and opens no table. It writes a name as database/table, on MariaDB as in its files.
Keys ListInnoDbKeys(const ForeignKeyReader& reader, const std::string& schema) {
  const bool mariadb = reader.flavour == Flavour::kMariaDb;
  const auto decode = [&](const std::string& sql) {
    return mariadb ? fmt::format("convert(convert(cast({} as binary) using filename) using utf8mb4)", sql) : sql;
  };
  const auto head = [&](const char* path) { return decode(fmt::format("substring_index({}, '/', 1)", path)); };
  const auto tail = [](const char* path) { return fmt::format("substr({0}, locate('/', {0}) + 1)", path); };
  Keys keys;
  for (const TextRow& row : reader.query(fmt::format(
           "select {0}, {1}, {2}, for_col_name, {3}, {4}, ref_col_name, type from information_schema.{5} f join"
           " information_schema.{5}_cols c on f.id = c.id and cast(f.id as binary) = cast(c.id as binary)"
           " where {3} = {6} order by pos",
           head("for_name"), decode(tail("for_name")), tail("f.id"), head("ref_name"), decode(tail("ref_name")),
           mariadb ? "innodb_sys_foreign" : "innodb_foreign", QuoteText(schema)))) {
    Found& found = AddColumnPair(row, keys);
    const auto action = [](std::int64_t bits) {
      return bits % 2 == 1 ? "cascade" : bits % 4 == 2 ? "set null" : "no action";
    };
    found.key.on_delete = action(row.Number(7));
    found.key.on_update = action(row.Number(7) / 4);
    found.has_actions = true;
  }
  return keys;
}

/// Takes the actions from a constraint that SHOW CREATE TABLE printed. InnoDB's RESTRICT is its NO ACTION.
void ReadActions(const Tokens& constraint, Found& found) {
  const std::string words =
      Lower(Join(constraint, " ", [](std::string_view token) { return text::IsWord(token) ? token : "-"; }));
  for (const std::string action : {"cascade", "set null"}) {
    if (HasSubstring(words, " on delete " + action)) found.key.on_delete = action;
    if (HasSubstring(words, " on update " + action)) found.key.on_update = action;
  }
  found.has_actions = true;
}

void AddActions(const ForeignKeyReader& reader, const std::string& schema, std::set<std::string> children, Keys& keys) {
  for (const TextRow& row : reader.query("select table_name, constraint_name, delete_rule, update_rule from"
                                         " information_schema.referential_constraints where constraint_schema = " +
                                         QuoteText(schema))) {
    const auto found = keys.find({{schema, row[0]}, row[1]});
    if (found == keys.end()) continue;
    found->second.key.on_delete = Lower(row[2]);
    found->second.key.on_update = Lower(row[3]);
    found->second.has_actions = true;
    children.erase(row[0]);
  }
  // MariaDB lists no actions to a user who has SELECT alone.
  for (const TextRow& row : reader.show_create(schema, children)) {
    const std::string definition = row[1];
    for (const Tokens& part : SplitCreateTable(definition, Backslash::kEscapes)) {
      if (part.size() < 2 || part.front() != "CONSTRAINT") continue;
      if (const auto found = keys.find({{schema, row[0]}, NameOf(part[1])}); found != keys.end())
        ReadActions(part, found->second);
    }
  }
}

}  // namespace

std::string IsUserSchema(std::string_view column) {
  return fmt::format("{} not in ('information_schema', 'mysql', 'performance_schema', 'sys')", column);
}

void ForeignKeyReader::AddTo(const std::vector<Table*>& tables) const {
  std::map<TableName, Table*> by_name;
  for (Table* table : tables) by_name[table->name] = table;
  const std::string& schema = tables.front()->name.schema;
  Keys keys = ListKeys(*this, schema);
  std::map<std::string, std::set<std::string>> children;
  for (const auto& [name, found] : keys) {
    if (by_name.contains(found.key.child) || by_name.contains(found.key.parent))
      children[found.key.child.schema].insert(found.key.child.name);
  }
  for (const auto& [there, names] : children) AddActions(*this, there, names, keys);
  if (other_schemas && has_process) {
    for (const auto& [name, found] : ListInnoDbKeys(*this, schema)) {
      if (!keys[name].has_actions) keys[name] = found;
    }
  }
  for (auto& [name, found] : keys) {
    ForeignKey& key = found.key;
    if (by_name.contains(key.child)) by_name.at(key.child)->foreign_keys.push_back(key);
    if (!found.has_actions) key.on_delete = key.on_update = "cascade";
    if (by_name.contains(key.parent)) by_name.at(key.parent)->referrers.push_back(key);
  }
}

}  // namespace dbsync::drivers::mysql
