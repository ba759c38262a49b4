#include "transfer/drivers/mysql/snapshot.h"

#include <fmt/format.h>

#include <chrono>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::mysql {
namespace {

using Tables = std::set<std::string>;

std::string LockName(const std::string& text) { return "'dbsync " + Signature(text) + "'"; }

std::string PassName(const std::string& table, std::string_view id) {
  return fmt::format("concat({}, ' ', {})", LockName(table), id);
}

[[noreturn]] void GiveUp() {
  throw Error(ErrorKind::kData, "another dbsync run is still writing to these tables", "Run again when it has ended.");
}

template <typename Name>
void Take(Connection& connection, const Tables& tables, const Name& name) {
  const std::string calls = Join(tables, " and ", [&](const std::string& table) {
    return fmt::format("get_lock({}, {})", name(table), kLockTimeout.count());
  });
  if (!connection.Run("select " + calls).at(0).Flag(0)) GiveUp();
}

void AwaitParts(Connection& connection, const Tables& tables) {
  const std::string holders =
      "select id from information_schema.processlist where id <> connection_id() and (" +
      Join(tables, " or ", [](const std::string& table) { return "is_used_lock(" + PassName(table, "id") + ")"; }) +
      ")";
  const auto deadline = std::chrono::steady_clock::now() + kLockTimeout;
  while (!connection.Run(holders).empty()) {
    if (std::chrono::steady_clock::now() > deadline) GiveUp();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace

std::string PinQuery(const Dialect& dialect, const std::vector<TableName>& tables,
                     const std::vector<std::string>& queries) {
  const auto pin = [](const std::string& from) { return " union all select 1 from " + from + " where 0"; };
  return "select 1" + Join(tables, "", [&](const TableName& table) { return pin(dialect.Name(table)); }) +
         Join(queries, "", [&](const std::string& query) { return pin(AllOf({query}) + " q"); });
}

// Replication's and Galera's threads belong to the system user.
bool RunningStatements::AreAllVisible() {
  return grants_.Has("PROCESS", {}) && query_(
                                           "select 1 from information_schema.processlist"
                                           " where @@read_only or user = 'system user' and command <> 'Daemon' limit 1")
                                           .empty();
}

// SELECT alone does not show open transactions, but it does show their rows. A row gets the time at which its
// statement began, so one that is still waiting counts too. Only a user with PROCESS sees those of others.
bool RunningStatements::HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                                  const std::string& window) {
  const std::string waiting = fmt::format(
      "select 1 from information_schema.processlist where unix_timestamp() - time <= {} + 1"
      " and lower(convert(info using utf8mb4)) not regexp '^[[:space:](]*(select|show)' limit 1",
      text::ToInteger(writers).value_or(0));
  if (!query_(waiting).empty()) return false;
  const std::string sql = fmt::format("select count(*), sum(crc32({})) from {}{}", dialect_.Sql(cursor),
                                      dialect_.From(scope), Where(window));
  const TextQuery spare = connect_();
  spare("set session transaction isolation level read uncommitted");
  return spare(sql).at(0).cells == query_(sql).at(0).cells;
}

// Two tables may have been created in the same second. InnoDB's numbers tell those apart, for a user with PROCESS.
std::string IdentifyTables(const TextQuery& query, const Grants& grants, Flavour flavour,
                           const std::vector<TableName>& tables) {
  std::map<std::string, std::vector<std::string>> names;
  for (const TableName& table : tables) names[table.schema].push_back(table.name);
  std::vector<std::string> selects;
  for (const auto& [schema, members] : names) {
    selects.push_back(
        fmt::format("select concat_ws(' ', table_schema, table_name, create_time) from information_schema.tables"
                    " where table_schema = {} and table_name in ({})",
                    QuoteText(schema), Join(members, ", ", QuoteText)));
  }
  if (grants.Has("PROCESS", {})) {
    const bool is_mariadb = flavour == Flavour::kMariaDb;
    const auto path = [&](const TableName& table) {
      return is_mariadb
                 ? fmt::format("concat(binary convert({} using filename), '/', binary convert({} using filename))",
                               QuoteText(table.schema), QuoteText(table.name))
                 : QuoteText(table.schema + "/" + table.name);
    };
    selects.push_back(fmt::format(
        "select concat_ws(' ', name, {}) from information_schema.{} where substring_index(name, '#', 1) in ({})",
        is_mariadb ? "table_id" : "space", is_mariadb ? "innodb_sys_tables" : "innodb_tablespaces_brief",
        Join(tables, ", ", path)));
  }
  std::set<std::string> facts;
  for (const std::string& select : selects) {
    for (const TextRow& row : query(select)) facts.insert(row[0]);
  }
  return Join(facts, "\n");
}

// Named locks cannot be shared. So a part of a run holds a table's own lock only until it has a pass: a lock with its
// connection's id in the name. A whole run keeps the table's lock, and waits until no connection has a pass.

void LockTables(Connection& connection, const Tables& tables, const std::string& part) {
  Take(connection, tables, LockName);
  if (part.empty()) return AwaitParts(connection, tables);
  Take(connection, tables, [](const std::string& table) { return PassName(table, "connection_id()"); });
  connection.Run("select " + Join(tables, " and ",
                                  [](const std::string& table) { return "release_lock(" + LockName(table) + ")"; }));
  Take(connection, tables, [&](const std::string& table) { return LockName(table + part); });
}

}  // namespace dbsync::drivers::mysql
