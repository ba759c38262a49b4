#include "transfer/drivers/postgres/catalog.h"

#include <fmt/format.h>

#include <optional>
#include <pqxx/connection>
#include <pqxx/except>
#include <pqxx/nontransaction>
#include <pqxx/result>
#if __has_include(<pqxx/result_iterator.hxx>)
#include <pqxx/result_iterator.hxx>
#endif

#include "transfer/drivers/postgres/catalog_sql.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/types.h"
#include "transfer/support/parallel.h"
#include "transfer/support/strings.h"

namespace dbsync::postgres {
namespace {

constexpr std::int64_t kFirstUserOid = 16'384;
constexpr std::string_view kLockNotAvailable = "55P03";

/// The run's main session already holds the tables' locks. If this one has to wait, it is behind someone who waits
/// for that session, which the server cannot see as a deadlock. So it soon gives up, and the run starts again.
constexpr const char* kOwnSettings =
    "set lock_timeout = '500ms'; select pg_catalog.set_config('idle_session_timeout', '0', false)"
    " where pg_catalog.current_setting('idle_session_timeout', true) <> '0';";

template <typename Items, typename Spell>
std::string Array(const Items& items, const Spell& spell) {
  return "array[" + Join(items, ",", spell) + "]";
}

TextRows Fetch(pqxx::connection& connection, const std::string& sql) {
  TextRows rows;
  for (const auto& row : pqxx::nontransaction(connection).exec(sql)) {
    auto& cells = rows.emplace_back().cells;
    for (const auto& field : row)
      cells.push_back(field.is_null() ? std::nullopt : std::optional<std::string>(field.c_str()));
  }
  return rows;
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

}  // namespace

/// Shared with a query that may be abandoned.
struct Catalog::Link {
  std::optional<pqxx::connection> connection;
};

Catalog::Catalog(Endpoint endpoint, std::stop_token stop)
    : endpoint_(std::move(endpoint)), stop_(std::move(stop)), link_(std::make_shared<Link>()) {}

TextRows Catalog::Query(std::string sql) {
  return Abandonable(stop_, [link = link_, endpoint = endpoint_, sql = std::move(sql)] {
    const bool fresh = !link->connection;
    try {
      if (fresh) link->connection.emplace(ConnectionString(endpoint));

      return Fetch(*link->connection, fresh ? SessionSettings(endpoint) + kOwnSettings + sql : sql);
    } catch (const pqxx::sql_error& error) {
      throw Error(error.sqlstate() == kLockNotAvailable ? ErrorKind::kTransient : Classify(error.sqlstate()),
                  error.what());
    } catch (const pqxx::failure& error) {
      throw Error(ErrorKind::kTransient, error.what());
    }
  });
}

void Catalog::Prepare() {
  try {
    Query("select");
  } catch (const Error&) {
    link_ = std::make_shared<Link>();  // The next query starts over, and its error is the one to report.
  }
}

Listing Catalog::List() {
  Listing listing;
  for (const TextRow& row : Query(std::string(catalog_sql::kSearchPath))) {
    listing.identity = row[0];
    listing.path.push_back(row.cells[1].value_or("public"));
    if (row.cells[1]) schemas_.insert(row[1]);
  }
  for (const TextRow& row : Query(std::string(catalog_sql::kListing))) {
    listing.tables.push_back({{row[0], row[1]}, row.Flag(2)});
    schemas_.insert(row[0]);
    if (row.Flag(3)) lockable_.insert(listing.tables.back().name);
  }
  return listing;
}

std::vector<Table> Catalog::Describe(const std::vector<TableName>& names) {
  std::vector<Table> tables;
  for (const TableName& name : names) tables.push_back({.name = name});
  if (names.empty()) return tables;
  TablesByOid by_oid;
  const std::string schemas = Array(names, [](const TableName& table) { return QuoteText(table.schema); });
  const std::string bare = Array(names, [](const TableName& table) { return QuoteText(table.name); });
  for (const TextRow& row : Query(fmt::format(catalog_sql::kTables, schemas, bare))) {
    Table& table = tables.at(static_cast<std::size_t>(row.Number(0) - 1));
    table.stored = row.Flag(2);
    table.has_triggers = row.Flag(3);
    table.rows = row.Number(4);
    table.bytes = row.Number(5);
    by_oid[row[1]] = &table;
  }
  if (by_oid.empty()) return tables;
  const std::string oids = Array(by_oid, [](const auto& entry) { return entry.first; });
  AddColumns(by_oid, oids);
  AddIndexes(by_oid, oids);
  AddConstraints(by_oid, oids);
  for (Table& table : tables) {
    if (table.rows == 0) table.rows = table.bytes / (28 + 12 * std::ssize(table.columns));  // It was never analysed.
  }
  return tables;
}

std::vector<Column> Catalog::Resolve(const std::vector<Connection::Field>& fields) {
  std::set<std::pair<std::int64_t, int>> unknown;
  for (const Connection::Field& field : fields) {
    if (!types_.contains({field.oid, field.modifier})) unknown.emplace(field.oid, field.modifier);
  }
  if (!unknown.empty()) {
    const std::string oids = Array(unknown, [](const auto& type) { return std::to_string(type.first); });
    const std::string modifiers = Array(unknown, [](const auto& type) { return std::to_string(type.second); });
    for (const TextRow& row : Query(fmt::format(catalog_sql::kTypes, oids, modifiers))) {
      types_[{row.Number(0), static_cast<int>(row.Number(1))}] = {
          .type = TypeOf(row.Number(3), static_cast<int>(row.Number(4)), row[2]),
          .prerequisites = Prerequisites(row.Number(0))};
    }
  }
  std::vector<Column> columns;
  for (const Connection::Field& field : fields) {
    columns.push_back(types_.at({field.oid, field.modifier}));
    columns.back().name = field.name;
  }
  return columns;
}

std::vector<Prerequisite> Catalog::Prerequisites(std::int64_t type) {
  std::vector<Prerequisite> steps;
  if (type < kFirstUserOid) return steps;
  for (const TextRow& row : Query(fmt::format(catalog_sql::kTypeDefinitions, type)))
    steps.push_back({row[0], row[1], row[2]});
  return steps;
}

void Catalog::AddColumns(const TablesByOid& tables, const std::string& oids) {
  const TextRows rows = Query(fmt::format(catalog_sql::kColumns, oids));
  std::vector<Connection::Field> fields;
  for (const TextRow& row : rows) fields.push_back({row[1], row.Number(2), static_cast<int>(row.Number(3))});
  std::vector<Column> columns = Resolve(fields);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const TextRow& row = rows[i];
    Column& column = tables.at(row[0])->columns.emplace_back(std::move(columns[i]));
    column.nullable = !row.Flag(4);
    column.generated = row.Flag(5);
    column.identity = !row[6].empty() || row[7].starts_with("nextval(");
    column.immutable = row[6] == "a";
    if (row.cells[7] && !column.identity && !column.generated) column.default_value = ReadDefault(row[7]);
    column.collation = row[8];
    column.scattered =
        column.type.kind == Kind::kUuid || column.type.kind == Kind::kBytes || column.type.kind == Kind::kText;
    column.order = Order(column.type, row.Flag(9));
  }
}

void Catalog::AddIndexes(const TablesByOid& tables, const std::string& oids) {
  for (const TextRow& row : Query(fmt::format(catalog_sql::kIndexes, oids))) {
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

void Catalog::AddConstraints(const TablesByOid& tables, const std::string& oids) {
  const TextRows rows = Query(fmt::format(catalog_sql::kConstraints, oids));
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
    key = {row[3],         {row[5], row[6]}, key.columns, {row[7], row[8]}, key.parent_columns,
           Action(row[9]), Action(row[10]),  row.Flag(11)};
    if (tables.contains(row[1])) tables.at(row[1])->foreign_keys.push_back(key);
    if (tables.contains(row[2])) tables.at(row[2])->referrers.push_back(key);
    key = {};
  }
}

}  // namespace dbsync::postgres
