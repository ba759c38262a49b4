#include "transfer/drivers/mysql/catalog.h"

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/resultset_metadata.h>
#include <cppconn/statement.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include <cstdlib>
#include <mutex>

#include "transfer/drivers/definition.h"
#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/sql_text.h"
#include "transfer/support/parallel.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

std::unique_ptr<sql::Connection> Dial(const Endpoint& endpoint, bool encrypted) {
  const std::string socket = Option(endpoint, "socket");
  const std::string host = Mentions(endpoint.host, ":") ? "[" + endpoint.host + "]" : endpoint.host;
  sql::ConnectOptionsMap options;
  const auto set = [&](const char* name, const std::string& text) {
    if (!text.empty()) options[name] = sql::SQLString(text);
  };
  set("hostName", !socket.empty() ? "unix://" + socket
                  : host.empty()  ? ""
                                  : fmt::format("tcp://{}:{}", host, Port(endpoint)));
  set("userName", endpoint.user);
  set("password", endpoint.password);
  set("schema", endpoint.database);
  set("OPT_CHARSET_NAME", "utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = static_cast<int>(kConnectTimeout.count());
  options["OPT_READ_TIMEOUT"] = static_cast<int>(5 * kLockTimeout.count());
  options["OPT_LOCAL_INFILE"] = 0;
  if (encrypted) {
    const Tls tls(endpoint);
    set("sslCA", tls.ca);
    set("sslCert", tls.certificate);
    set("sslKey", tls.key);
    set("sslCipher", "DEFAULT");  // Any option turns TLS on.
    options["sslVerify"] = tls.verified;
  }
  static std::mutex first_use;  // The library makes its driver without a lock.
  std::unique_lock lock(first_use);
  sql::Driver* driver = get_driver_instance();
  lock.unlock();
  return std::unique_ptr<sql::Connection>(driver->connect(options));
}

void AppendRows(sql::ResultSet& result, TextRows& rows) {
  const unsigned count = result.getMetaData()->getColumnCount();
  while (result.next()) {
    auto& cells = rows.emplace_back().cells;
    for (unsigned i = 1; i <= count; ++i)
      cells.push_back(result.isNull(i) ? std::nullopt : std::optional(result.getString(i).asStdString()));
  }
}

/// The rows of all the statement's results.
TextRows Fetch(sql::Connection& connection, const std::string& sql) {
  TextRows rows;
  const std::unique_ptr<sql::Statement> statement(connection.createStatement());
  for (bool has_rows = statement->execute(sql); has_rows; has_rows = statement->getMoreResults())
    AppendRows(*std::unique_ptr<sql::ResultSet>(statement->getResultSet()), rows);
  return rows;
}

/// MariaDB gives SQL. MySQL gives a constant's bare text, and marks an expression in `extra`.
std::optional<Default> ReadDefault(const std::optional<std::string>& text, const std::string& extra, Flavour flavour) {
  if (!text || (flavour == Flavour::kMariaDb && text == "NULL")) return std::nullopt;
  const bool is_bits = text->starts_with("b'");
  const bool bare = flavour == Flavour::kMysql && !Mentions(extra, "default_generated") && !is_bits;
  Default value = bare ? Default{.sql = QuoteText(*text), .literal = text} : ClassifyDefault(*text, *text);
  if (!bare && Mentions(*text, "\\")) value.literal.reset();
  if (is_bits) value.literal = std::to_string(std::strtoull(text->c_str() + 2, nullptr, 2));
  if (!value.literal && !value.now) value.sql = "(" + value.sql + ")";
  value.now = value.now || value.sql == "(curdate())";
  return value;
}

/// `clause` is such as "on update current_timestamp()". Only a whole definition of the column can add it.
Extra OnUpdate(const Column& column, const std::string& clause) {
  return {fmt::format("\"{}\" of {}", clause, column.name), kFamily, "alter table ",
          fmt::format(" modify {} {} {}{} {}", Enclose(column.name, '`'), column.type.name,
                      column.nullable ? "null" : "not null",
                      column.default_value ? " default " + column.default_value->sql : "", clause)};
}

void AddCheck(Table& table, const Check& check, Flavour flavour) {
  // MariaDB's JSON is text with this check.
  for (Column& column : table.columns) {
    if (check.condition != "json_valid(" + Enclose(column.name, '`') + ")" || column.type.name != "longtext") continue;
    column = {.name = column.name,
              .type = TypeOf("json", "utf8mb4", flavour),
              .nullable = column.nullable,
              .generated = column.generated,
              .default_value = column.default_value};
    return;
  }
  table.extras.push_back({DescribeCheck(check), kFamily, "alter table ", " add check (" + check.condition + ")"});
}

/// Takes the actions from a constraint that SHOW CREATE TABLE printed. InnoDB's RESTRICT is its NO ACTION.
void ReadActions(const Tokens& constraint, ForeignKey& key) {
  const std::string words =
      Lower(Join(constraint, " ", [](std::string_view token) { return text::IsWord(token) ? token : "-"; }));
  for (const std::string action : {"cascade", "set null"}) {
    if (Mentions(words, " on delete " + action)) key.on_delete = action;
    if (Mentions(words, " on update " + action)) key.on_update = action;
  }
}

std::string Order(const Column& column) {
  if (column.type.opaque || IsLargeObject(column.type)) return "";
  if (column.type.kind == Kind::kText) return "mysql " + column.collation;
  return column.type.kind == Kind::kBytes && column.type.max_bytes > 0 ? "mysql bytewise" : "";
}

}  // namespace

/// Shared with a query that may be abandoned.
struct Catalog::Link {
  std::unique_ptr<sql::Connection> connection;
};

std::string Catalog::Group::Condition(std::string_view schema_column, std::string_view name_column) const {
  // Only an equality keeps MariaDB from listing the whole schema. Without the empty name, it would
  // take a list of names that differ only in case for one.
  const std::string names = Join(tables, ",", [](const auto& entry) { return QuoteText(entry.first); });
  return fmt::format("{} = {} and {} {}", schema_column, QuoteText(schema), name_column,
                     tables.size() == 1 ? "= " + names : "in (''," + names + ")");
}

Catalog::Catalog(Endpoint endpoint, std::stop_token stop)
    : endpoint_(std::move(endpoint)), stop_(std::move(stop)), link_(std::make_shared<Link>()) {}

TextRows Catalog::Query(std::string sql) {
  return Abandonable(
      stop_, [link = link_, endpoint = endpoint_, flavour = flavour_, encrypted = encrypted_, sql = std::move(sql)] {
        try {
          if (!link->connection) {
            link->connection = Dial(endpoint, encrypted);
            for (const std::string& setting : SessionSettings(endpoint, flavour)) Fetch(*link->connection, setting);
          }
          return Fetch(*link->connection, sql);
        } catch (const sql::SQLException& error) {
          const auto code = static_cast<unsigned>(error.getErrorCode());
          throw Error(link->connection ? Classify(code) : ClassifyRefusal(code), error.what());
        }
      });
}

Listing Catalog::List(Flavour flavour, bool encrypted, std::vector<std::string> schemas) {
  flavour_ = flavour;
  encrypted_ = encrypted;
  const TextRow server = Query("select concat_ws(' ', @@hostname, @@port, @@datadir, @@server_id), database()").at(0);
  Listing listing{.identity = server[0]};
  if (server.cells[1]) listing.path.push_back(server[1]);
  if (server.cells[1] && !Contains(schemas, server[1])) schemas.push_back(server[1]);
  for (const std::string& schema : schemas) {
    for (const TextRow& row :
         Query("select table_name, table_type from information_schema.tables where table_type <> 'SEQUENCE'"
               " and table_schema = " +
               QuoteText(schema) + " order by 1")) {
      listing.tables.push_back({{schema, row[0]}, !Mentions(row[1], "VIEW")});
    }
  }
  return listing;
}

void Catalog::Visit(const Group& group, std::string sql, const std::function<void(Table&, const TextRow&)>& visit) {
  for (const TextRow& row : Query(std::move(sql))) {
    // The catalog compares names whatever their case.
    if (const auto found = group.tables.find(row[0]); found != group.tables.end()) visit(*found->second, row);
  }
}

std::vector<Table> Catalog::Describe(const std::vector<TableName>& names) {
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
    Visit(group,
          "select table_name, engine, table_rows, data_length, update_time from information_schema.tables where " +
              group.Condition("table_schema", "table_name"),
          [](Table& table, const TextRow& row) {
            table.stored = row.cells[1].has_value();
            table.transactional = !table.stored || row[1] == "InnoDB" || row[1] == "ROCKSDB";
            table.storage = row[1];
            table.clustered = row[1] == "InnoDB" && table.PrimaryKey() != nullptr;
            table.last_write = row[4];
            table.rows = row.Number(2);
            table.bytes =
                std::max(row.Number(3), table.rows * 12 * std::ssize(table.columns));  // The size lags behind a load.
          });
    Visit(group,
          "select event_object_table from information_schema.triggers where " +
              group.Condition("event_object_schema", "event_object_table"),
          [](Table& table, const TextRow& /*row*/) { table.has_triggers = true; });
  }
  return tables;
}

void Catalog::AddColumns(const Group& group) {
  Visit(group,
        "select table_name, column_name, column_type, character_set_name, collation_name, is_nullable, column_default, "
        "extra"
        " from information_schema.columns where " +
            group.Condition("table_schema", "table_name") + " order by ordinal_position",
        [&](Table& table, const TextRow& row) {
          const std::string extra = Lower(row[7]);
          Column& column = table.columns.emplace_back(
              Column{.name = row[1], .type = TypeOf(row[2], row[3], flavour_), .collation = row[4]});
          column.order = Order(column);
          column.nullable = row[5] == "YES";
          column.generated = Mentions(extra, "virtual generated") || Mentions(extra, "stored generated");
          column.identity = Mentions(extra, "auto_increment");
          if (!column.generated) column.default_value = ReadDefault(row.cells[6], extra, flavour_);
          if (const std::size_t at = extra.find("on update"); at != std::string::npos)
            table.extras.push_back(OnUpdate(column, extra.substr(at, extra.find(',', at) - at)));
        });
}

TextRows Catalog::ShowCreate(const std::string& schema, const std::set<std::string>& tables) {
  if (tables.empty() || flavour_ != Flavour::kMariaDb) return {};
  // One block takes one round trip. Its handler passes over a table of which the user may read only some columns.
  return Query(fmt::format("begin not atomic declare continue handler for {} begin end; {} end",
                           ER_TABLEACCESS_DENIED_ERROR, Join(tables, " ", [&](const std::string& table) {
                             return fmt::format("show create table {}.{};", Enclose(schema, '`'), Enclose(table, '`'));
                           })));
}

void Catalog::AddChecks(const Group& group) {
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
    AddCheck(table, {row[1], row[2]}, flavour_);
    is_listed = true;
  });
  if (is_listed) return;
  for (const TextRow& row : ShowCreate(group.schema, hidden)) {
    for (const Check& check : FindChecks(SplitCreateTable(row[1], Backslash::kEscapes)))
      AddCheck(*group.tables.at(row[0]), check, flavour_);
  }
}

void Catalog::AddIndexes(const Group& group) {
  Visit(group,
        "select table_name, index_name, non_unique, column_name, collation, sub_part, index_type from "
        "information_schema.statistics where " +
            group.Condition("table_schema", "table_name") + " order by index_name, seq_in_index",
        [](Table& table, const TextRow& row) {
          if (table.indexes.empty() || table.indexes.back().name != row[1]) {
            table.indexes.push_back({.name = row[1], .unique = !row.Flag(2), .primary = row[1] == "PRIMARY"});
          }
          Index& index = table.indexes.back();
          if (row.cells[3]) index.parts.push_back({row[3], row[4] == "D", static_cast<int>(row.Number(5))});
          if (row.cells[3] && row[6] != "FULLTEXT" && row[6] != "SPATIAL") return;
          if (index.partial) table.extras.pop_back();
          index.partial = true;
          const std::string columns =
              Join(index.parts, ", ", [](const Index::Part& part) { return Enclose(part.column, '`'); });
          table.extras.push_back(
              !row.cells[3] ? Extra{"the index " + index.name}
                            : Extra{fmt::format("the {} index {}", Lower(row[6]), index.name), kFamily, "alter table ",
                                    fmt::format(" add {} index {} ({})", row[6], Enclose(index.name, '`'), columns)});
        });
}

void Catalog::AddActions(const Group& group, ForeignKeys& keys) {
  // MariaDB lists no actions to a user who has SELECT alone.
  std::set<std::string> hidden;
  for (const auto& [name, key] : keys) {
    if (group.tables.contains(key.child.name)) hidden.insert(key.child.name);
  }
  for (const TextRow& row : Query("select table_name, constraint_name, delete_rule, update_rule from"
                                  " information_schema.referential_constraints where constraint_schema = " +
                                  QuoteText(group.schema))) {
    const auto key = keys.find({row[0], row[1]});
    if (key == keys.end()) continue;
    key->second.on_delete = Lower(row[2]);
    key->second.on_update = Lower(row[3]);
    hidden.erase(row[0]);
  }
  for (const TextRow& row : ShowCreate(group.schema, hidden)) {
    const std::string definition = row[1];
    for (const Tokens& part : SplitCreateTable(definition, Backslash::kEscapes)) {
      if (part.size() < 2 || part.front() != "CONSTRAINT") continue;
      if (const auto key = keys.find({row[0], NameOf(part[1])}); key != keys.end()) ReadActions(part, key->second);
    }
  }
}

void Catalog::AddForeignKeys(const Group& group) {
  ForeignKeys keys;
  for (const TextRow& row :
       Query("select table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,"
             " referenced_column_name from information_schema.key_column_usage where referenced_table_name is not null"
             " and table_schema = " +
             QuoteText(group.schema) + " order by ordinal_position")) {
    ForeignKey& key = keys[{row[0], row[1]}];
    key.name = row[1];
    key.child = {group.schema, row[0]};
    key.columns.push_back(row[2]);
    key.parent = {row[3], row[4]};
    key.parent_columns.push_back(row[5]);
  }
  if (!keys.empty()) AddActions(group, keys);
  for (const auto& [name, key] : keys) {
    if (group.tables.contains(key.child.name)) group.tables.at(key.child.name)->foreign_keys.push_back(key);
    if (key.parent.schema == group.schema && group.tables.contains(key.parent.name))
      group.tables.at(key.parent.name)->referrers.push_back(key);
  }
}

}  // namespace dbsync::mysql
