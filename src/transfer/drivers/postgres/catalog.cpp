#include "transfer/drivers/postgres/catalog.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/postgres/catalog_sql.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/types.h"

namespace dbsync::drivers::postgres {
namespace {

/// The described tables that hold a relation's rows, by its OID: itself, and those that it is a partition of.
using Holders = std::map<std::string, std::vector<Table*>>;

constexpr std::int64_t kFirstUserOid = 16'384;

template <typename Items, typename Spell>
std::string Array(const Items& items, const Spell& spell) {
  return "array[" + Join(items, ",", spell) + "]";
}

std::string OidsOf(const TablesByOid& tables) {
  return "'{" + Join(tables, ",", [](const auto& entry) { return entry.first; }) + "}'";
}

/// The server prints most constants with a cast: 'a'::text, '-1'::integer.
Default ReadDefault(const std::string& sql) {
  const std::size_t cast = sql.rfind("'::");
  const bool simple = cast != std::string::npos && sql.find_first_of("|+*", cast) == std::string::npos;
  return ClassifyDefault(sql, simple ? sql.substr(0, cast + 1) : sql);
}

std::string Order(const Type& type, bool bytewise) {
  if (type.kind == Kind::kUuid || type.kind == Kind::kBytes) return "postgres " + type.name;
  return bytewise && (type.name == "text" || type.wire == kVarcharOid) ? "postgres bytewise" : "";
}

std::string Action(const std::string& code) {
  static const std::map<std::string, std::string> actions = {
      {"r", "restrict"}, {"c", "cascade"}, {"n", "set null"}, {"d", "set default"}};
  return actions.contains(code) ? actions.at(code) : "no action";
}

Holders AddRelatives(const TablesByOid& tables, const TextRows& rows) {
  Holders holders;
  for (const auto& [oid, table] : tables) holders[oid] = {table};
  for (const TextRow& row : rows) {
    Table* table = tables.at(row[0]);
    if (row[1] == "p") {
      holders[row[2]].push_back(table);
    } else {
      (row[1] == "a" ? table->ancestors : table->descendants).push_back({row[3], row[4]});
    }
  }
  return holders;
}

void AddIndexes(const TablesByOid& tables, const TextRows& rows) {
  for (const TextRow& row : rows) {
    Table& table = *tables.at(row[0]);
    if (table.indexes.empty() || table.indexes.back().name != row[1]) {
      const Index& index = table.indexes.emplace_back(
          Index{.name = row[1], .unique = row.Flag(3), .primary = row.Flag(2), .partial = row.Flag(4)});
      if (index.partial && !row.Flag(8)) {
        const std::string tail = row[7].substr(row[7].find(" USING "));
        table.extras.push_back(
            {"the index " + index.name, kFamily, index.unique ? "create unique index on " : "create index on ", tail});
      }
    }
    if (row.cells[5]) table.indexes.back().parts.push_back({row[5], row.Flag(6)});
  }
}

/// Gives the key to the tables that hold its child's rows and its parent's. `copy` is as in kConstraints.
void PlaceKey(const ForeignKey& key, std::vector<Table*> children, std::vector<Table*> parents,
              const std::string& copy) {
  if (copy == "c") std::erase_if(children, [&](const Table* table) { return table->name != key.child; });
  if (copy == "p") std::erase_if(parents, [&](const Table* table) { return table->name != key.parent; });
  std::vector<ForeignKey> variants;
  for (Table* parent : parents) {
    ForeignKey& variant = variants.emplace_back(key);
    variant.parent = parent->name;
    variant.partial = copy == "p" || parent->name != key.parent;
    if (copy != "c") parent->referrers.push_back(variant);
  }
  if (parents.empty()) variants.push_back(key);
  for (Table* child : children) {
    for (ForeignKey variant : variants) {
      variant.child = child->name;
      variant.partial = variant.partial || child->name != key.child;
      const auto is_same = [&](const ForeignKey& other) {
        return std::tie(other.columns, other.parent, other.parent_columns, other.on_delete, other.on_update) ==
               std::tie(key.columns, variant.parent, key.parent_columns, key.on_delete, key.on_update);
      };
      if (!variant.partial || std::ranges::none_of(child->foreign_keys, is_same))
        child->foreign_keys.push_back(variant);
    }
  }
}

void AddConstraints(const TablesByOid& tables, Holders holders, const TextRows& rows) {
  ForeignKey key;
  for (auto next = rows.begin(); next != rows.end();) {
    const TextRow& row = *next++;
    if (row.cells[4]) {
      const std::string tail = fmt::format(" add constraint {} {}", Enclose(row[3], '"'), row[4]);
      tables.at(row[1])->extras.push_back({"the constraint " + row[3], kFamily, "alter table ", tail});
      continue;
    }
    key.columns.push_back(row[12]);
    key.parent_columns.push_back(row[13]);
    if (next != rows.end() && (*next)[0] == row[0]) continue;
    key = {row[3],         {row[5], row[6]}, key.columns,  {row[7], row[8]}, key.parent_columns,
           Action(row[9]), Action(row[10]),  row.Flag(11), row.Flag(14)};
    PlaceKey(std::exchange(key, {}), holders[row[1]], holders[row[2]], row[15]);
  }
}

}  // namespace

std::array<std::string, 2> RelationQueries(const TablesByOid& tables, const std::vector<std::string>& families) {
  return {fmt::format(catalog_sql::kRelatives, OidsOf(tables)),
          fmt::format(catalog_sql::kConstraints, OidsOf(tables), "'{" + Join(families, ",") + "}'")};
}

void AddRelations(const TablesByOid& tables, const TextRows& relatives, const TextRows& constraints) {
  AddConstraints(tables, AddRelatives(tables, relatives), constraints);
}

Obstacle LargeObjectsIn(const std::string& name) {
  return {"it refers to large objects, which would be left behind",
          fmt::format("Copy their bytes with the transform lo_get({0}), or only their OIDs with {0}::text, or list it "
                      "in excludeColumns.",
                      name)};
}

std::vector<Table> CatalogReader::Describe(const std::vector<TableName>& names) {
  std::vector<Table> tables;
  for (const TableName& name : names) tables.push_back({.name = name});
  if (names.empty()) return tables;
  TablesByOid by_oid;
  std::vector<std::string> families;
  for (const TextRow& row : Query(fmt::format(catalog_sql::kTables, NameRows(names)))) {
    Table& table = tables.at(static_cast<std::size_t>(row.Number(0) - 1));
    table.stored = row.Flag(2);
    table.has_triggers = row.Flag(3);
    table.rows = row.Number(4);
    table.bytes = row.Number(5);
    by_oid[row[1]] = &table;
    families.push_back(row[6]);
  }
  if (by_oid.empty()) return tables;
  const std::vector<TextRows> answers = connection_.Inspect(
      fmt::format("{};{};{}", fmt::format(catalog_sql::kColumns, OidsOf(by_oid), catalog_sql::kSequences),
                  fmt::format(catalog_sql::kIndexes, OidsOf(by_oid)), Join(RelationQueries(by_oid, families), ";")));
  AddColumns(by_oid, answers.at(0));
  AddIndexes(by_oid, answers.at(1));
  AddRelations(by_oid, answers.at(2), answers.at(3));
  for (Table& table : tables) {
    if (table.rows == 0) table.rows = table.bytes / (28 + 12 * std::ssize(table.columns));  // It was never analysed.
  }
  return tables;
}

std::vector<Column> CatalogReader::Describe(const std::string& query) {
  std::vector<Column> columns = Resolve(connection_.Fields(query));
  for (Column& column : columns) FindLargeObjects(AllOf({query}), column);
  return columns;
}

std::vector<Column> CatalogReader::Resolve(const std::vector<Connection::Field>& fields) {
  std::set<std::pair<std::int64_t, int>> unknown;
  for (const Connection::Field& field : fields) {
    if (!types_.contains({field.oid, field.modifier})) unknown.emplace(field.oid, field.modifier);
  }
  if (!unknown.empty()) {
    const std::string oids = Array(unknown, [](const auto& type) { return std::to_string(type.first); });
    const std::string modifiers = Array(unknown, [](const auto& type) { return std::to_string(type.second); });
    for (const TextRow& row : Query(fmt::format(catalog_sql::kTypes, oids, modifiers))) {
      Column& column = types_[{row.Number(0), static_cast<int>(row.Number(1))}];
      column.type = TypeOf(row.Number(3), static_cast<int>(row.Number(4)), row[2]);
      SetLengthUnit(column.type, connection_.encoding() == kNoEncoding);
      if (row.Number(0) >= kFirstUserOid) AddDefinition(row[0], column);
      if (row.Flag(5)) holds_oids_[row[2]] = row.Flag(6);
    }
  }
  std::vector<Column> columns;
  for (const Connection::Field& field : fields) {
    columns.push_back(types_.at({field.oid, field.modifier}));
    columns.back().name = field.name;
  }
  return columns;
}

void CatalogReader::AddDefinition(const std::string& oid, Column& column) {
  for (const TextRow& row : Query(fmt::format(catalog_sql::kTypeDefinitions, oid))) {
    column.prerequisites.push_back({row[0], row[1], row[2]});
    column.type.definition += row[3] + ";";
  }
  if (column.type.kind != Kind::kText) return;
  for (const TextRow& row :
       Query(fmt::format("select enumlabel from pg_enum where enumtypid = {} order by enumsortorder", oid)))
    column.labels.push_back(row[0]);
}

std::string CatalogReader::DefinitionOf(const std::string& type) {
  Column column;
  AddDefinition(QuoteText(type) + "::regtype", column);
  return column.type.definition;
}

void CatalogReader::FindLargeObjects(const std::string& from, Column& column) {
  if (!is_source_ || !holds_oids_.contains(column.type.name)) return;
  const std::string name = dialect_.Quote(column.name);
  const std::string oids = holds_oids_.at(column.type.name) ? "unnest(" + name + ")" : name;
  const std::string query = fmt::format(
      "select true from (select {} from {} t) x(id) where exists (select from pg_catalog.pg_largeobject_metadata)"
      " and id::oid in (select oid from pg_catalog.pg_largeobject_metadata) limit 1",
      oids, from);
  RowBatch found;
  const auto reader = connection_.CopyOut(query, 1);
  if (!reader->Next(found)) return;
  column.obstacle = LargeObjectsIn(name);
}

void CatalogReader::AddColumns(const TablesByOid& tables, const TextRows& rows) {
  std::vector<Connection::Field> fields;
  for (const TextRow& row : rows) fields.push_back({row[1], row.Number(2), static_cast<int>(row.Number(3))});
  std::vector<Column> columns = Resolve(fields);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const TextRow& row = rows[i];
    Column& column = tables.at(row[0])->columns.emplace_back(std::move(columns[i]));
    column.nullable = !row.Flag(4);
    column.generated = row.Flag(5);
    column.identity = !row[6].empty() || row[7].starts_with("nextval(");
    if (row.cells[12]) column.counter = row.Number(12);
    column.immutable = row[6] == "a";
    if (row.cells[7] && !column.identity && !column.generated) column.default_value = ReadDefault(row[7]);
    column.collation = row[8];
    column.scattered =
        column.type.kind == Kind::kUuid || column.type.kind == Kind::kBytes || column.type.kind == Kind::kText;
    column.order = Order(column.type, row.Flag(9));
    if (column.generated) column.expression = row[7];
    if (row.cells[11]) column.obstacle = {"the user may not read it", "List it in excludeColumns, or run: " + row[11]};
    if (row.Flag(10)) FindLargeObjects(dialect_.Name(tables.at(row[0])->name), column);
  }
}

}  // namespace dbsync::drivers::postgres
