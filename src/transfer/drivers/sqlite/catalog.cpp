#include "transfer/drivers/sqlite/catalog.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <filesystem>

#include "core/strings.h"
#include "transfer/drivers/sqlite/types.h"

namespace dbsync::drivers::sqlite {
namespace {

bool IsFullText(const std::string& definition) {
  return std::ranges::any_of(std::array{"fts3", "fts4", "fts5"}, [&](const char* module) {
    return RefersTo(definition.substr(0, definition.find('(')), module);
  });
}

/// False for a full-text index of another table's rows, or of none.
bool HoldsItsContent(const std::string& definition) {
  return std::ranges::none_of(SplitCreateTable(definition, Backslash::kPlain), [](const Tokens& part) {
    return part.size() > 1 && Lower(part[0]) == "content" && part[1] == "=";
  });
}

void AddColumns(Connection& connection, Table& table, bool strict, const std::string& encoding) {
  const std::string sql =
      "select name, type, \"notnull\", dflt_value, hidden from pragma_table_xinfo({}) where hidden <> 1";
  for (const TextRow& row : connection.Run(fmt::format(fmt::runtime(sql), Enclose(table.name.name, '\'')))) {
    // Outside of a STRICT table, a column that keeps any value as it is has no type.
    Column& column = table.columns.emplace_back(
        Column{.name = row[0], .type = TypeOf(strict && Lower(row[1]) == "any" ? "" : row[1])});
    column.type = InEncoding(column.type, encoding);
    column.nullable = !row.Flag(2);
    column.generated = row.Flag(4);
    if (row.cells[3] && Lower(row[3]) != "null") {
      column.default_value = ClassifyDefault(row[3].starts_with('"') ? row[3] : "(" + row[3] + ")", row[3]);
    }
    const char* collation = nullptr;
    int counts_up = 0;
    if (sqlite3_table_column_metadata(connection.handle(), "main", table.name.name.c_str(), column.name.c_str(),
                                      nullptr, &collation, nullptr, nullptr, &counts_up) != SQLITE_OK)
      continue;
    column.identity = counts_up != 0;
    if (column.identity)
      column.counter =
          connection.Run("select max(seq) from sqlite_sequence where name = " + Enclose(table.name.name, '\''))
              .at(0)
              .Number(0);
    if (Lower(collation) != "binary") column.collation = collation;
    if (column.collation.empty())
      column.order = fmt::format("sqlite {} {}", column.type.wire, encoding);  // Text sorts by its stored bytes.
  }
}

/// An index whose collation is not its column's cannot be recreated from its parts.
bool IsPlain(const TextRow& part, const Table& table) {
  const Column* column = table.Find(part[0]);
  return column != nullptr && Lower(part[2]) == (column->collation.empty() ? "binary" : Lower(column->collation));
}

Extra AsExtra(const std::string& sql, const Table& table, const Index& index) {
  Extra extra{"the index " + index.name, kFamily};
  if (!HasSubstring(sql, "(") || HasSubstring(index.name + table.name.name, "(")) return extra;
  extra.head = fmt::format("create {}index {} on ", index.unique ? "unique " : "", Enclose(index.name, '"'));
  extra.tail = sql.substr(sql.find('('));
  return extra;
}

void AddIndexes(Connection& connection, Table& table) {
  const std::string name = Enclose(table.name.name, '\'');
  for (const TextRow& row : connection.Run(fmt::format(
           "select name, \"unique\", origin, partial from pragma_index_list({}) order by seq desc", name))) {
    Index& index = table.indexes.emplace_back(
        Index{.name = row[0], .unique = row.Flag(1), .primary = row[2] == "pk", .partial = row.Flag(3)});
    for (const TextRow& part : connection.Run(fmt::format(
             "select name, desc, coll from pragma_index_xinfo({}) where key order by seqno", Enclose(row[0], '\'')))) {
      if (part.cells[0]) index.parts.push_back({part[0], part.Flag(1)});
      if (!index.primary && !IsPlain(part, table)) index.partial = true;
    }
    if (!index.partial) continue;
    const std::string sql =
        connection.Run("select sql from sqlite_master where name = " + Enclose(index.name, '\'')).at(0)[0];
    table.extras.push_back(AsExtra(sql, table, index));
    index.AddColumnsUsedBy(sql.substr(std::min(sql.find('('), sql.size())), table.columns);
  }
  // An INTEGER PRIMARY KEY is the row's own address, and has no index.
  const TextRows key = connection.Run(fmt::format("select name from pragma_table_info({}) where pk > 0", name));
  if (table.PrimaryKey() != nullptr || key.size() != 1) return;
  table.indexes.push_back({.parts = {{key[0][0]}}, .unique = true, .primary = true});
  table.clustered = true;
  Column& address = table.columns[*FindColumn(table.columns, key[0][0])];
  address.nullable = false;
  // One that refers to another table takes that one's numbers.
  const std::string refers =
      fmt::format("select 1 from pragma_foreign_key_list({}) where \"from\" = {}", name, Enclose(address.name, '\''));
  if (!address.identity && connection.Run(refers).empty()) address.identity = address.is_rowid = true;
}

Table Describe(Connection& connection, const TableName& name, const std::string& encoding) {
  Table table{.name = name};
  const std::string text = Enclose(name.name, '\'');
  const TextRows found =
      connection.Run(fmt::format("select type, strict from pragma_table_list({}) where schema = 'main'", text));
  if (found.empty()) return table;
  table.stored = found[0][0] != "view";
  AddColumns(connection, table, found[0].Flag(1), encoding);
  if (!table.stored) return table;
  AddIndexes(connection, table);
  for (const TextRow& row :
       connection.Run(fmt::format("select type, sql from sqlite_master where tbl_name = {} collate nocase", text))) {
    table.has_triggers = table.has_triggers || row[0] == "trigger";
    if (row[0] != "table") continue;
    found[0][0] == "virtual" ? AddVirtualKey(table, row[1]) : AddChecksAndExpressions(table, row[1]);
  }
  table.rows = connection.Run("select count(*) from " + Enclose(name.name, '"')).at(0).Number(0);
  table.bytes = table.rows * 16 * std::ssize(table.columns);
  return table;
}

}  // namespace

void AddChecksAndExpressions(Table& table, const std::string& definition) {
  const std::vector<Tokens> parts = SplitCreateTable(definition, Backslash::kPlain);
  for (const Check& check : FindChecks(parts))
    table.extras.push_back({DescribeCheck(check), kFamily, "", "check (" + check.condition + ")"});
  for (Column& column : table.columns) {
    for (const Tokens& part : parts) {
      if (!column.generated || NameOf(part.front()) != column.name) continue;
      const auto word =
          std::find_if(part.begin() + 1, part.end(), [](std::string_view token) { return Lower(token) == "as"; });
      if (word != part.end() && word + 1 != part.end()) column.expression = word[1];
    }
  }
}

void AddVirtualKey(Table& table, const std::string& definition) {
  if (IsFullText(definition)) table.columns.insert(table.columns.begin(), {.name = "rowid", .type = TypeOf("integer")});
  if (IsFullText(definition) || HasSubstring(Lower(definition), "rtree")) {
    table.columns.front().nullable = false;
    table.indexes.push_back({.parts = {{table.columns.front().name}}, .unique = true, .primary = true});
  }
  // The module may round or ignore what it is given, as a trigger may.
  table.has_triggers = true;
  table.extras.push_back({"its being a virtual table", kFamily});
}

std::vector<Listing::Entry> ListTables(const TextQuery& query) {
  std::vector<Listing::Entry> tables;
  // A virtual table that stores rows keeps them in tables that are named after it.
  for (const TextRow& row : query(R"(
      select name, type, iif(type = 'virtual', (
        select sql from sqlite_master m where name = l.name and exists (
          select 1 from sqlite_master where type = 'table' and substr(name, 1, length(l.name) + 1) = l.name || '_'
            and name not in (select name from pragma_table_list where type = 'table' and l.ncol > 0))), null)
      from pragma_table_list l where schema = 'main' and name not like 'sqlite\_%' escape '\' order by 1)")) {
    tables.push_back({{"", row[0]}, row[1] == "table" || (row.cells[2] && HoldsItsContent(row[2]))});
  }
  return tables;
}

std::vector<ForeignKey> ListForeignKeys(const TextQuery& query) {
  std::vector<ForeignKey> keys;
  for (const TextRow& row : query(R"(
      select c.name, f.seq, p.name, f."from", lower(f.on_delete), lower(f.on_update),
             (select name from pragma_table_xinfo(p.name) where iif(f."to" is null, pk = f.seq + 1, name = f."to" collate nocase))
      from sqlite_master c, pragma_foreign_key_list(c.name) f
        cross join sqlite_master p on p.type = 'table' and p.name = f."table" collate nocase
      where c.type = 'table' order by c.name, f.id, f.seq)")) {
    if (row.Number(1) == 0)
      keys.push_back(
          {.child = {"", row[0]}, .parent = {"", row[2]}, .on_delete = row[4], .on_update = row[5], .enforced = false});
    keys.back().columns.push_back(row[3]);
    keys.back().parent_columns.push_back(row[6]);
  }
  return keys;
}

// Among the synced tables the source decides, and its own orphans are copied like any row. A key that crosses to rows
// outside of the contract is the destination's to enforce.
bool EnforceKeysIfNeeded(const TextQuery& query, const LockRequest& request) {
  const bool crosses = std::ranges::any_of(ListForeignKeys(query), [&](const ForeignKey& key) {
    return Contains(request.tables, key.child) != Contains(request.tables, key.parent) ||
           (Contains(request.deleting, key.parent) && Contains(request.keeping, key.child));
  });
  query(fmt::format("pragma foreign_keys = {}", crosses));
  return crosses;
}

std::string EncodingOf(Connection& connection) { return connection.Run("pragma encoding").at(0)[0]; }

std::vector<Table> DescribeTables(Connection& connection, const std::vector<TableName>& names) {
  const std::string encoding = EncodingOf(connection);
  const bool enforces_keys = connection.Run("pragma foreign_keys").at(0).Flag(0);
  const std::vector<ForeignKey> keys = ListForeignKeys(std::bind_front(&Connection::Run, &connection));
  std::vector<Table> tables;
  for (const TableName& name : names) {
    Table& table = tables.emplace_back(Describe(connection, name, encoding));
    for (const ForeignKey& key : keys) {
      if (key.child == name) table.foreign_keys.push_back(key);
      if (key.parent == name && enforces_keys) table.referrers.push_back(key);
    }
  }
  return tables;
}

bool HasJournal(const TextQuery& query) {
  std::error_code missing;
  return std::filesystem::file_size(query("pragma database_list").at(0)[2] + "-journal", missing) > 0 && !missing;
}

}  // namespace dbsync::drivers::sqlite
