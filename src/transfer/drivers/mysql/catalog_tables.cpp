#include <fmt/format.h>
#include <mysqld_error.h>

#include <cstdlib>

#include "core/strings.h"
#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/extras.h"
#include "transfer/drivers/mysql/foreign_keys.h"
#include "transfer/drivers/mysql/statement_text.h"

namespace dbsync::drivers::mysql {
namespace {

/// Undoes double encoding (UTF-8 bytes read as Latin-1), if `text` has it.
std::string WithoutDoubleEncoding(const std::string& text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_wide = text[i] == '\xC2' || text[i] == '\xC3';
    if (!is_wide && (text[i] & 0x80) != 0) return text;
    bytes += is_wide ? static_cast<char>((text[i] & 3) << 6 | (text[i + 1] & 0x3F)) : text[i];
    if (is_wide) ++i;
  }
  return text::IsUtf8(bytes) ? bytes : text;
}

/// MySQL's catalog has an expression encoded twice, and escaped as for a string.
std::string ReadExpression(const std::string& listed, Flavour flavour) {
  if (flavour == Flavour::kMariaDb) return listed;
  const std::string escaped = WithoutDoubleEncoding(listed);
  std::string sql;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    const bool escapes = escaped[i] == '\\' && (escaped[i + 1] == '\\' || escaped[i + 1] == '\'');
    sql += escaped[escapes ? ++i : i];
  }
  return sql;
}

/// MariaDB gives SQL. MySQL gives a constant's bare text, and marks an expression in `extra`.
std::optional<Default> ReadDefault(const std::optional<std::string>& text, const std::string& extra, Flavour flavour) {
  if (!text || (flavour == Flavour::kMariaDb && text == "NULL")) return std::nullopt;
  const bool is_bits = text->starts_with("b'");
  const bool bare = flavour == Flavour::kMysql && !HasSubstring(extra, "default_generated") && !is_bits;
  Default value = bare ? Default{.sql = QuoteText(*text), .literal = text} : ClassifyDefault(*text, *text);
  if (!bare && HasSubstring(*text, "\\")) value.literal.reset();
  if (is_bits) value.literal = std::to_string(std::strtoull(text->c_str() + 2, nullptr, 2));
  if (!value.literal && !value.now) value.sql = "(" + value.sql + ")";
  value.now = value.now || value.sql == "(curdate())";
  return value;
}

void AddCheck(Table& table, const Check& check, Flavour flavour) {
  // MariaDB's JSON is text with this check.
  for (Column& column : table.columns) {
    if (check.condition != "json_valid(" + Enclose(column.name, '`') + ")" || column.type.name != "longtext") continue;
    column = {.name = column.name,
              .type = TypeOf("json", "utf8mb4", flavour),
              .nullable = column.nullable,
              .generated = column.generated,
              .default_value = column.default_value,
              .expression = column.expression};
    return;
  }
  table.extras.push_back({DescribeCheck(check), kFamily, "alter table ", " add check (" + check.condition + ")"});
}

std::string Order(const Column& column) {
  if (column.type.opaque || IsLargeObject(column.type)) return "";
  if (column.type.kind == Kind::kText) return "mysql " + column.collation;
  return column.type.kind == Kind::kBytes && column.type.max_bytes > 0 ? "mysql bytewise" : "";
}

/// The row has the index's type in its seventh cell, and an expression after its eighth if it names no column.
void AddSpecialPart(Table& table, Index& index, const TextRow& row, Flavour flavour) {
  if (index.partial) table.extras.pop_back();
  index.partial = true;
  if (row.cells[3]) {
    const std::string columns =
        Join(index.parts, ", ", [](const Index::Part& part) { return Enclose(part.column, '`'); });
    table.extras.push_back({fmt::format("the {} index {}", Lower(row[6]), index.name), kFamily, "alter table ",
                            fmt::format(" add {} index {} ({})", row[6], Enclose(index.name, '`'), columns)});
    return;
  }
  table.extras.push_back({"the index " + index.name});
  index.AddColumnsUsedBy(WithStandardQuotes(ReadExpression(row[8], flavour)), table.columns);
}

/// MySQL lists an index whose columns the user may not see. It still constrains them, but is of no use to us.
void DropHiddenParts(Table& table) {
  for (Index& index : table.indexes) {
    if (std::erase_if(index.parts, [&](const Index::Part& part) { return table.Find(part.column) == nullptr; }) == 0)
      continue;
    index.partial = true;
    index.primary = false;
  }
  std::erase_if(table.indexes, [](const Index& index) { return index.parts.empty(); });
}

}  // namespace

std::string CatalogReader::Group::Condition(std::string_view schema_column, std::string_view name_column) const {
  // Only an equality keeps MariaDB from listing the whole schema. Without the empty name, it would
  // take a list of names that differ only in case for one.
  const std::string names = Join(tables, ",", [](const auto& entry) { return QuoteText(entry.first); });
  return fmt::format("{} = {} and {} {}", schema_column, QuoteText(schema), name_column,
                     tables.size() == 1 ? "= " + names : "in (''," + names + ")");
}

void CatalogReader::Visit(const Group& group, std::string sql,
                          const std::function<void(Table&, const TextRow&)>& visit) {
  for (const TextRow& row : Query(std::move(sql))) {
    // The catalog compares names whatever their case.
    if (const auto found = group.tables.find(row[0]); found != group.tables.end()) visit(*found->second, row);
  }
}

std::vector<Table> CatalogReader::Describe(const std::vector<TableName>& names) {
  std::vector<Table> tables(names.size());
  std::map<std::string, Group> groups;
  for (std::size_t i = 0; i < names.size(); ++i) {
    tables[i].name = names[i];
    groups.try_emplace(names[i].schema, Group{names[i].schema}).first->second.tables[names[i].name] = &tables[i];
  }
  for (const auto& [schema, group] : groups) {
    AddColumns(group);
    AddChecks(group);
    AddIndexes(group);
    AddForeignKeys(group);
    AddStorage(group);
    AddTriggers(group);
  }
  return tables;
}

void CatalogReader::AddStorage(const Group& group) {
  Visit(group,
        "select table_name, engine, table_rows, data_length, update_time, table_type, auto_increment from "
        "information_schema.tables "
        "where " +
            group.Condition("table_schema", "table_name"),
        [&](Table& table, const TextRow& row) {
          table.stored = row.cells[1].has_value();
          table.transactional = table.stored ? Contains(kSnapshotEngines, row[1])
                                             : is_dest_ || IsTransactional(Enclose(table.name.name, '`'));
          table.storage = row[1];
          if (row[5] == "SYSTEM VERSIONED") table.all_versions = " for system_time all";
          table.clustered = row[1] == "InnoDB" && table.PrimaryKey() != nullptr;
          for (Column& column : table.columns) {
            if (column.identity && text::ToInteger(row[6])) column.counter = row.Number(6) - 1;
          }
          table.last_write = row[4];
          table.rows = row.Number(2);
          table.bytes =
              std::max(row.Number(3), table.rows * 12 * std::ssize(table.columns));  // The size lags behind a load.
        });
}

void CatalogReader::AddTriggers(const Group& group) {
  if (!is_dest_) return;
  // Without the privilege, the server may hide them.
  for (const auto& [name, table] : group.tables)
    table->has_triggers = !table->columns.empty() && !grants_.Has("TRIGGER", table->name);
  Visit(group,
        "select event_object_table from information_schema.triggers where " +
            group.Condition("event_object_schema", "event_object_table"),
        [](Table& table, const TextRow& /*row*/) { table.has_triggers = true; });
}

std::optional<std::vector<std::string>> CatalogReader::TriggerBodies(const Table& table) {
  if (!grants_.Has("TRIGGER", table.name)) return std::nullopt;
  std::vector<std::string> bodies;
  if (!table.has_triggers) return bodies;
  for (const TextRow& row : Query(fmt::format("select action_statement from information_schema.triggers where"
                                              " event_object_schema = {} and event_object_table = {}",
                                              QuoteText(table.name.schema), QuoteText(table.name.name)))) {
    if (!row.cells[0]) return std::nullopt;
    bodies.push_back(row[0]);
  }
  return bodies;
}

void CatalogReader::AddColumns(const Group& group) {
  Visit(group,
        fmt::format(
            "select table_name, column_name, column_type, character_set_name, collation_name, is_nullable, extra,"
            " column_default, generation_expression from information_schema.columns where {} order by ordinal_position",
            group.Condition("table_schema", "table_name")),
        [&](Table& table, const TextRow& row) {
          const std::string extra = Lower(row[6]);
          Column& column = table.columns.emplace_back(
              Column{.name = row[1], .type = TypeOf(row[2], row[3], flavour_), .collation = row[4]});
          column.order = Order(column);
          column.labels = LabelsOf(column.type);
          column.is_flag = column.type.name == "tinyint(1)";
          column.is_set = column.type.name.starts_with("set(");
          column.nullable = row[5] == "YES";
          column.generated = HasSubstring(extra, "virtual generated") || HasSubstring(extra, "stored generated");
          column.identity = HasSubstring(extra, "auto_increment");
          if (column.generated) {
            column.expression = WithStandardQuotes(ReadExpression(row[8], flavour_));
          } else {
            column.default_value =
                ReadDefault(HasSubstring(extra, "default_generated") ? ReadExpression(row[7], flavour_) : row.cells[7],
                            extra, flavour_);
          }
          if (HasSubstring(extra, "invisible")) table.extras.push_back(Invisible(column));
          if (const std::size_t at = extra.find("on update"); at != std::string::npos)
            table.extras.push_back(OnUpdate(column, text::ReplaceAll(extra.substr(at), ",", "")));
        });
}

TextRows CatalogReader::ShowCreate(const std::string& schema, const std::set<std::string>& tables) {
  if (tables.empty() || flavour_ != Flavour::kMariaDb) return {};
  // One block takes one round trip. Its handler passes over a table of which the user may read only some columns.
  return Query(fmt::format("begin not atomic declare continue handler for {} begin end; {} end",
                           ER_TABLEACCESS_DENIED_ERROR, Join(tables, " ", [&](const std::string& table) {
                             return fmt::format("show create table {}.{};", Enclose(schema, '`'), Enclose(table, '`'));
                           })));
}

void CatalogReader::AddChecks(const Group& group) {
  const bool mariadb = flavour_ == Flavour::kMariaDb;
  std::string sql = fmt::format(
      "select table_name, constraint_name, check_clause from information_schema.check_constraints {} where {}",

      mariadb ? "" : "join information_schema.table_constraints using (constraint_schema, constraint_name)",
      group.Condition("constraint_schema", "table_name"));
  // MariaDB lists no checks to a user whose grants name single tables.
  if (mariadb) {
    sql += " union all select distinct table_name, null, null from information_schema.table_privileges where " +
           group.Condition("table_schema", "table_name");
  }
  std::set<std::string> hidden;
  bool is_listed = false;
  Visit(group, sql, [&](Table& table, const TextRow& row) {
    if (!row.cells[2]) return static_cast<void>(hidden.insert(table.name.name));
    AddCheck(table, {row[1], ReadExpression(row[2], flavour_)}, flavour_);
    is_listed = true;
  });
  if (is_listed) return;
  for (const TextRow& row : ShowCreate(group.schema, hidden)) {
    for (const Check& check : FindChecks(SplitCreateTable(row[1], Backslash::kEscapes)))
      AddCheck(*group.tables.at(row[0]), check, flavour_);
  }
}

void CatalogReader::AddIndexes(const Group& group) {
  std::vector<std::pair<Table*, Extra>> ignored;
  Visit(group,
        fmt::format(
            "select table_name, index_name, non_unique, column_name, collation, sub_part, index_type, {}"
            " from information_schema.statistics where {} order by index_name, seq_in_index",
            flavour_ == Flavour::kMariaDb ? "0 /*M!100600 or ignored = 'YES' */" : "is_visible = 'NO', expression",
            group.Condition("table_schema", "table_name")),
        [&](Table& table, const TextRow& row) {
          if (table.indexes.empty() || table.indexes.back().name != row[1]) {
            table.indexes.push_back({.name = row[1], .unique = !row.Flag(2), .primary = row[1] == "PRIMARY"});
            if (row.Flag(7)) ignored.emplace_back(&table, Ignored(table.indexes.back(), flavour_));
          }
          Index& index = table.indexes.back();
          // A table with system versioning has this column in each unique key, but all its current rows agree in it.
          const Column* column = table.Find(row[3]);
          if (column != nullptr && column->expression == "ROW END" && index.unique) return;
          if (row.cells[3]) index.parts.push_back({row[3], row[4] == "D", static_cast<int>(row.Number(5))});
          if (!row.cells[3] || row[6] == "FULLTEXT" || row[6] == "SPATIAL") AddSpecialPart(table, index, row, flavour_);
        });
  for (const auto& [table, extra] : ignored) table->extras.push_back(extra);
  for (const auto& [name, table] : group.tables) DropHiddenParts(*table);
}

void CatalogReader::AddForeignKeys(const Group& group) {
  std::vector<Table*> tables;
  for (const auto& [name, table] : group.tables) {
    if (!table->columns.empty()) tables.push_back(table);
  }
  if (tables.empty()) return;
  ForeignKeyReader{.query = std::bind_front(&CatalogReader::Query, this),
                   .show_create = std::bind_front(&CatalogReader::ShowCreate, this),
                   .flavour = flavour_,
                   .other_schemas = is_dest_,
                   .has_process = grants_.Has("PROCESS", {})}
      .AddTo(tables);
  for (Table* table : tables) {
    for (ForeignKey& key : table->referrers) key.child_is_readable = grants_.Has("SELECT", key.child, key.columns);
  }
}

}  // namespace dbsync::drivers::mysql
