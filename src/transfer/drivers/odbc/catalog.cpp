#include "transfer/drivers/odbc/catalog.h"

#include <fmt/format.h>

#include <array>
#include <tuple>

#include "core/strings.h"
#include "transfer/drivers/sqlite/database.h"

namespace dbsync::drivers::odbc {
namespace {

/// Columns of the catalog functions' results, from 0. Most start with a table's catalog, schema and name.
enum TablesColumn : std::size_t { kTableType = 3 };
enum ColumnsColumn : std::size_t { kName = 3, kSqlType, kTypeName, kSize, kDigits = 8, kNullable = 10, kDefault = 12 };
enum PrimaryKeysColumn : std::size_t { kKeyColumn = 3, kKeyPosition };
enum StatisticsColumn : std::size_t { kNonUnique = 3, kIndex = 5, kIndexColumn = 8, kOrder, kFilter = 12 };
enum ForeignKeysColumn : std::size_t {
  kParent = 3,
  kChildTable,
  kChild = 7,
  kPosition,
  kOnUpdate,
  kOnDelete,
  kKeyName
};

/// Where a product has no schemas, its catalogs stand in for them.
TableName NameAt(const OdbcDialect& dialect, const TextRow& row, std::size_t first = 0) {
  return {dialect.quirks().embedded ? "" : row[first + (dialect.traits().has_schemas ? 1 : 0)], row[first + 2]};
}

SQLCHAR* OrNull(const std::string& name) { return name.empty() ? nullptr : Chars(name); }

/// A table's name as the arguments of a catalog function.
struct Arguments {
  std::string catalog;
  std::string schema;
  std::string table;
};

std::string Rule(const TextRow& row, std::size_t column, const char* unknown) {
  if (!row.cells.at(column)) return unknown;
  const std::int64_t code = row.Number(column);
  return code == SQL_CASCADE       ? "cascade"
         : code == SQL_SET_NULL    ? "set null"
         : code == SQL_SET_DEFAULT ? "set default"
                                   : "no action";
}

/// A time whose driver does not tell may have any fraction.
int DigitsOf(const TextRow& column) {
  const bool is_moment = column.Number(kSqlType) == SQL_TYPE_TIME || column.Number(kSqlType) == SQL_TYPE_TIMESTAMP;
  return is_moment && !column.cells.at(kDigits) ? -1 : static_cast<int>(column.Number(kDigits));
}

/// The answer to `Quirks::facts`: each fact's subjects, with their values.
using Facts = std::map<std::string, std::map<std::string, std::string>>;

class Describer {
 public:
  Describer(Connection& connection, const OdbcDialect& dialect, const TableName& name)
      : connection_(connection),
        dialect_(dialect),
        table_{.name = name},
        exact_{dialect.traits().has_schemas ? "" : name.schema, dialect.traits().has_schemas ? name.schema : "",
               name.name},
        pattern_(exact_) {
    // Drivers disagree on how to escape a pattern, so it matches too much, and the answer is filtered.
    for (std::string* text : {&pattern_.schema, &pattern_.table}) {
      std::replace_if(
          text->begin(), text->end(), [](char letter) { return letter == '\\' || letter == '\''; }, '%');
    }
  }

  Table Describe() {
    const TextRows entry = Ask([a = pattern_](SQLHSTMT statement) {
      return SQLTables(statement, OrNull(a.catalog), SQL_NTS, OrNull(a.schema), SQL_NTS, Chars(a.table), SQL_NTS,
                       nullptr, 0);
    });
    if (entry.empty()) return table_;
    table_.stored = IsStored(entry[0]);
    table_.has_triggers = true;  // ODBC does not tell, so what was written is always read back.
    ReadFacts();
    AddColumns();
    if (!table_.stored) return table_;
    table_.transactional = connection_.Info<SQLUSMALLINT>(SQL_TXN_CAPABLE) != SQL_TC_NONE;
    AddPrimaryKey();
    AddIndexes();
    if (!dialect_.quirks().engine) AddForeignKeys();
    Measure();
    return table_;
  }

  static bool IsStored(const TextRow& entry) {
    return entry[kTableType] == "TABLE" || entry[kTableType] == "BASE TABLE";
  }

 private:
  TextRows Ask(std::function<SQLRETURN(SQLHSTMT)> ask, std::size_t name_at = 0) {
    TextRows rows = connection_.Ask(std::move(ask));
    std::erase_if(rows, [&](const TextRow& row) {
      const TableName name = NameAt(dialect_, row, name_at);
      return name.name != table_.name.name || (name.schema != table_.name.schema && !table_.name.schema.empty());
    });
    return rows;
  }

  void ReadFacts() {
    const std::string_view sql = dialect_.quirks().facts;
    if (sql.empty()) return;
    for (const TextRow& row : connection_.Run(fmt::format(fmt::runtime(sql), dialect_.QuoteText(table_.name.schema),
                                                          dialect_.QuoteText(table_.name.name))))
      facts_[row[0]][row[1]] = row[2];
  }

  void AddColumns() {
    if (dialect_.quirks().embedded) return AddStoredColumns();
    for (const TextRow& row : Ask([a = pattern_](SQLHSTMT statement) {
           return SQLColumns(statement, OrNull(a.catalog), SQL_NTS, OrNull(a.schema), SQL_NTS, Chars(a.table), SQL_NTS,
                             nullptr, 0);
         })) {
      const std::string name = row[kName];
      const auto sql_type = static_cast<int>(row.Number(kSqlType));
      const Declaration declared = facts_["type"].contains(name)
                                       ? Declaration::Parse(sql_type, facts_["type"][name])
                                       : Declaration{sql_type, row[kTypeName], row.Number(kSize), DigitsOf(row)};
      Column& column = table_.columns.emplace_back(Column{.name = name, .type = dialect_.types().Of(declared)});
      column.nullable = row.Number(kNullable) != SQL_NO_NULLS;
      column.generated = facts_["generated"].contains(name);
      if (column.generated) column.expression = facts_["generated"][name];
      column.identity = facts_["identity"].contains(name);
      column.immutable = column.identity && facts_["identity"][name] == "a";
      column.scattered = dialect_.quirks().product.empty();  // Key ranges need LIMIT, which not every product has.
      const std::string value = row[kDefault];
      if (!value.empty() && Lower(value) != "null" && !column.identity && !column.generated)
        column.default_value = ClassifyDefault("", value.substr(0, value.rfind("::")));
    }
  }

  /// SQLite's driver hides generated columns.
  void AddStoredColumns() {
    for (const TextRow& row : connection_.Run(fmt::format(
             R"(select name, type, "notnull", dflt_value, hidden from pragma_table_xinfo({}) where hidden <> 1)",
             dialect_.QuoteText(table_.name.name)))) {
      Column& column =
          table_.columns.emplace_back(Column{.name = row[0], .type = dialect_.types().Of({.name = row[1]})});
      column.nullable = !row.Flag(2);
      column.generated = row.Flag(4);
      if (row.cells[3] && Lower(row[3]) != "null") column.default_value = ClassifyDefault("", row[3]);
    }
  }

  void AddPrimaryKey() {
    std::map<std::int64_t, std::string> columns;
    for (const TextRow& row : Ask([a = exact_](SQLHSTMT statement) {
           return SQLPrimaryKeys(statement, OrNull(a.catalog), SQL_NTS, OrNull(a.schema), SQL_NTS, Chars(a.table),
                                 SQL_NTS);
         }))
      columns[row.Number(kKeyPosition)] = row[kKeyColumn];
    // Without a primary key, SQLite's driver gives a unique one.
    if (columns.empty() || facts_["not key"].contains(columns.begin()->second)) return;
    Index& key = table_.indexes.emplace_back(Index{.unique = true, .primary = true});
    for (const auto& [position, name] : columns) key.parts.push_back({name});
  }

  void AddIndexes() {
    std::map<std::string, Index> indexes;
    for (const TextRow& row : Ask([a = exact_](SQLHSTMT statement) {
           return SQLStatistics(statement, OrNull(a.catalog), SQL_NTS, OrNull(a.schema), SQL_NTS, Chars(a.table),
                                SQL_NTS, SQL_INDEX_ALL, SQL_QUICK);
         })) {
      if (row[kIndex].empty()) continue;
      Index& index = indexes[row[kIndex]];
      const bool is_column = table_.Find(row[kIndexColumn]) != nullptr;
      if (is_column) index.parts.push_back({row[kIndexColumn], row[kOrder] == "D"});
      index.unique = !row.Flag(kNonUnique);
      index.partial = index.partial || !is_column || !row[kFilter].empty() || facts_["partial"].contains(row[kIndex]);
    }
    for (auto& [name, index] : indexes) {
      if (facts_["partial"].contains(name)) {
        const std::string& sql = facts_["partial"][name];
        index.AddColumnsUsedBy(sql.substr(std::min(sql.find('('), sql.size())), table_.columns);
      }
      if (index.partial) table_.extras.push_back({.description = "the index " + name});
      if (table_.PrimaryKey() == nullptr || index.Columns() != table_.PrimaryKey()->Columns())
        table_.indexes.push_back(index);
    }
  }

  /// `unknown` stands for an action that the driver does not tell.
  std::vector<ForeignKey> ReadKeys(const TextRows& rows, const char* unknown) const {
    std::vector<ForeignKey> keys;
    std::map<std::tuple<TableName, TableName, std::string>, std::size_t> latest;  // Two keys' parts may come mixed.
    for (const TextRow& row : rows) {
      const TableName child = NameAt(dialect_, row, kChildTable);
      const TableName parent = NameAt(dialect_, row);
      const auto [place, is_new] = latest.try_emplace({child, parent, row[kKeyName]});
      if (is_new || row.Number(kPosition) == 1) {
        place->second = keys.size();
        keys.push_back({.child = child,
                        .parent = parent,
                        .on_delete = Rule(row, kOnDelete, unknown),
                        .on_update = Rule(row, kOnUpdate, unknown)});
      }
      keys[place->second].columns.push_back(row[kChild]);
      keys[place->second].parent_columns.push_back(row[kParent]);
    }
    return keys;
  }

  void AddForeignKeys() {
    const auto own = [a = exact_](SQLHSTMT statement) {
      return SQLForeignKeys(statement, nullptr, 0, nullptr, 0, nullptr, 0, OrNull(a.catalog), SQL_NTS, OrNull(a.schema),
                            SQL_NTS, Chars(a.table), SQL_NTS);
    };
    const auto others = [a = exact_](SQLHSTMT statement) {
      return SQLForeignKeys(statement, OrNull(a.catalog), SQL_NTS, OrNull(a.schema), SQL_NTS, Chars(a.table), SQL_NTS,
                            nullptr, 0, nullptr, 0, nullptr, 0);
    };
    table_.foreign_keys = ReadKeys(Ask(own, kChildTable), "no action");
    table_.referrers = ReadKeys(Ask(others), "cascade");
  }

  void Measure() {
    for (const auto& [rows, bytes] : facts_["size"]) {
      table_.rows = text::ToInteger(rows).value_or(0);
      table_.bytes = text::ToInteger(bytes).value_or(0);
    }
    if (table_.rows > 0) return;
    table_.rows = connection_.Run("select count(*) from " + dialect_.Name(table_.name)).at(0).Number(0);
    table_.bytes = std::max(table_.bytes, table_.rows * 16 * std::ssize(table_.columns));
  }

  Connection& connection_;
  const OdbcDialect& dialect_;
  Table table_;
  Arguments exact_;
  Arguments pattern_;
  Facts facts_;
};

std::string TextAttribute(const Handle& handle, SQLUSMALLINT column, SQLUSMALLINT field) {
  std::array<char, 1024> text{};
  SQLSMALLINT length = 0;
  handle.Check(SQLColAttribute(handle.raw, column, field, text.data(), text.size(), &length, nullptr));
  return text.data();
}

/// Only a decimal's size is believed: drivers guess the others.
Declaration ResultType(const Handle& handle, SQLUSMALLINT column, const Quirks& quirks) {
  SQLSMALLINT type = 0;
  SQLULEN size = 0;
  SQLSMALLINT digits = 0;
  handle.Check(SQLDescribeCol(handle.raw, column, nullptr, 0, nullptr, &type, &size, &digits, nullptr));
  SQLLEN is_unsigned = SQL_FALSE;
  handle.Check(SQLColAttribute(handle.raw, column, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned));
  Declaration declared{type, TextAttribute(handle, column, SQL_DESC_TYPE_NAME), 0, 6};
  if (quirks.embedded) return {.name = declared.name == "varchar" ? "" : declared.name};  // Its name for no type.
  if (is_unsigned == SQL_TRUE && (type == SQL_SMALLINT || type == SQL_INTEGER || type == SQL_BIGINT))
    declared.name += " unsigned";
  if ((type == SQL_DECIMAL || type == SQL_NUMERIC) && !quirks.guesses_sizes)
    return {type, declared.name, static_cast<std::int64_t>(size), digits};
  return declared;
}

/// ODBC does not tell where a bare name leads. While none of the usual schemas has a table, the server chooses.
std::string DefaultSchema(const Connection& connection, const Listing& listing) {
  for (const std::string& schema : {Lower(connection.Text(SQL_USER_NAME)), std::string("dbo"), std::string("public")}) {
    for (const Listing::Entry& entry : listing.tables) {
      if (Lower(entry.name.schema) == schema) return entry.name.schema;
    }
  }
  return "";
}

}  // namespace

Listing ListTables(Connection& connection, const OdbcDialect& dialect, std::string identity) {
  const Quirks& quirks = dialect.quirks();
  Listing listing{.identity = std::move(identity), .path = {""}};
  if (!quirks.whereabouts.empty()) {
    const TextRow row = connection.Run(std::string(quirks.whereabouts)).at(0);
    listing = {.identity = quirks.embedded ? sqlite::IdentityOf(row[0]) : row[0]};
    if (row.cells.at(1)) listing.path.push_back(row[1]);
  }
  const std::string catalog = dialect.traits().has_schemas || listing.path.empty() ? "" : listing.path.front();
  const std::string schema = dialect.traits().has_schemas ? "%" : "";
  for (const TextRow& row : connection.Ask([catalog, schema](SQLHSTMT statement) {
         return SQLTables(statement, OrNull(catalog), SQL_NTS, OrNull(schema), SQL_NTS, Chars("%"), SQL_NTS, nullptr,
                          0);
       })) {
    listing.tables.push_back({NameAt(dialect, row), Describer::IsStored(row)});
  }
  if (!quirks.engine && dialect.traits().has_schemas) listing.path = {DefaultSchema(connection, listing)};
  return listing;
}

Table DescribeTable(Connection& connection, const OdbcDialect& dialect, const TableName& name) {
  return Describer(connection, dialect, name).Describe();
}

std::vector<Column> DescribeQuery(Connection& connection, const OdbcDialect& dialect, const std::string& sql) {
  const auto found = std::make_shared<std::vector<std::pair<std::string, Declaration>>>();
  Statement(connection).Call([found, sql, &quirks = dialect.quirks()](const Handle& handle) {
    SQLSMALLINT count = 0;
    handle.Check(SQLPrepare(handle.raw, Chars(sql), SQL_NTS));
    handle.Check(SQLNumResultCols(handle.raw, &count));
    for (SQLUSMALLINT column = 1; column <= count; ++column)
      found->emplace_back(TextAttribute(handle, column, SQL_DESC_LABEL), ResultType(handle, column, quirks));
  });
  std::vector<Column> columns;
  for (const auto& [name, declared] : *found) columns.push_back({.name = name, .type = dialect.types().Of(declared)});
  return columns;
}

}  // namespace dbsync::drivers::odbc
