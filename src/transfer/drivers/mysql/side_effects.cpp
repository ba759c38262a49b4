#include "transfer/drivers/mysql/side_effects.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/statement_text.h"

namespace dbsync::drivers::mysql {
namespace {

/// The session counts the statements of triggers too, even of those that its user cannot see. Its counts of rows would
/// not do: they include the server's own work tables, and leave out an update that changes nothing.
constexpr std::string_view kStatements =
    "'Com_delete', 'Com_delete_multi', 'Com_insert', 'Com_insert_select', 'Com_load', 'Com_replace',"
    " 'Com_replace_select', 'Com_update', 'Com_update_multi'";

/// The sum of these counters of the session.
std::uint64_t Counted(Connection& connection, std::string_view names) {
  std::uint64_t sum = 0;
  for (const TextRow& counter : connection.Run(fmt::format("show session status where variable_name in ({})", names)))
    sum += static_cast<std::uint64_t>(counter.Number(1));
  return sum;
}

bool HaveTriggersWritten(Connection& connection) { return Counted(connection, kStatements) != connection.writes(); }

/// How many other tables a write to this one reaches through the foreign keys that the user can see.
std::size_t CountKnownChildren(CatalogReader& catalog, const Table& table, bool deletes) {
  std::set<TableName> reached = {table.name};
  for (std::vector<Table> parents = {table}; !parents.empty();) {
    std::vector<TableName> children;
    for (const Table& parent : parents) {
      for (const ForeignKey& key : parent.referrers) {
        if ((deletes ? key.ActsOnDelete() : key.ActsOnUpdate()) && reached.insert(key.child).second)
          children.push_back(key.child);
      }
    }
    parents = catalog.Describe(children);
  }
  return reached.size() - 1;
}

/// MariaDB opens each table that a statement's cascades or triggers may reach.
bool OpensUnknownTables(Connection& connection, CatalogReader& catalog, const Dialect& dialect, const Change& change) {
  const Table& table = change.scope->table;
  const bool deletes = change.action == Change::Action::kDelete;
  const auto opened = [&] { return Counted(connection, "'Table_open_cache_hits', 'Table_open_cache_misses'"); };
  const std::uint64_t start = opened();
  connection.Run(fmt::format("select 1 from {} where 0", dialect.Name(table.name)));
  const std::uint64_t middle = opened();
  connection.WriteLeniently(deletes ? fmt::format("delete from {} where 0", dialect.Name(table.name))
                                    : fmt::format("update {0} set {1} = {1} where 0", dialect.Name(table.name),
                                                  dialect.Quote(change.scope->columns.back().name)));
  const std::uint64_t more = (opened() - middle) - (middle - start);
  return more != 0 && more != CountKnownChildren(catalog, table, deletes);
}

/// What a write to the table may write to in turn; nullopt if that cannot be told.
std::optional<std::vector<TableName>> Successors(CatalogReader& catalog, const Table& table, bool with_cascades) {
  const auto bodies = catalog.TriggerBodies(table);
  if (!bodies || table.columns.empty() || !table.stored) return std::nullopt;
  std::vector<TableName> successors;
  for (const std::string& body : *bodies) {
    const auto targets = TriggerTargets(body, table.name.schema);
    if (!targets) return std::nullopt;
    successors.insert(successors.end(), targets->begin(), targets->end());
  }
  for (const ForeignKey& key : table.referrers) {
    if (with_cascades && key.Acts()) successors.push_back(key.child);
  }
  return successors;
}

}  // namespace

// READ COMMITTED locks no gaps, but a statement-based binlog rules it out.
std::string IsolationToWrite(const TextQuery& query) {
  const bool logs_statements = query("select @@log_bin and @@binlog_format = 'STATEMENT'").at(0).Flag(0);
  return logs_statements ? "isolation level serializable" : "isolation level read committed";
}

SideEffects FollowTriggers(CatalogReader& catalog, const std::vector<TableName>& written) {
  SideEffects effects;
  // The plan follows the cascades of our own writes, but knows nothing of those that a trigger's writes set off.
  bool by_trigger = false;
  for (std::vector<TableName> reached = written; !reached.empty(); by_trigger = true) {
    for (const Table& table : catalog.Describe(std::exchange(reached, {}))) {
      const auto successors = Successors(catalog, table, by_trigger);
      if (!successors) return {.anywhere = true};
      for (const TableName& name : *successors) {
        if (effects.tables.insert(name).second) reached.push_back(name);
      }
    }
  }
  return effects;
}

SideEffects FindTriggersWrites(Connection& connection, CatalogReader& catalog, const std::vector<TableName>& written) {
  if (!HaveTriggersWritten(connection)) return {};
  SideEffects effects = FollowTriggers(catalog, written);
  effects.anywhere = effects.tables.empty();
  return effects;
}

bool CountsCascades(Connection& connection) {
  const TextRows native = connection.Run("show variables like 'innodb_native_foreign_keys'");
  return !native.empty() && native[0][1] == "OFF";
}

bool CascadesUnseen(Connection& connection, CatalogReader& catalog, const Dialect& dialect, const Change& change,
                    const std::function<std::uint64_t()>& write) {
  if (connection.flavour() == Flavour::kMariaDb) {
    write();
    return OpensUnknownTables(connection, catalog, dialect, change);
  }
  constexpr std::string_view kRows = "'Handler_delete', 'Handler_update'";
  const std::uint64_t before = Counted(connection, kRows);
  const std::uint64_t written = write();
  return Counted(connection, kRows) - before > written || !CountsCascades(connection);
}

}  // namespace dbsync::drivers::mysql
