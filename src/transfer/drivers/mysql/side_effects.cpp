#include "transfer/drivers/mysql/side_effects.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/statement_text.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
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

enum class Trace { kNone, kFound, kUnknown };

/// Does the change's kind of statement open more tables than a select?
Trace TraceByOpenedTables(Connection& connection, const Dialect& dialect, const Change& change) {
  const TableName& name = change.scope->table.name;
  const bool deletes = change.action == Change::Action::kDelete;
  const auto opened = [&] { return Counted(connection, "'Table_open_cache_hits', 'Table_open_cache_misses'"); };
  const std::uint64_t start = opened();
  connection.Run(fmt::format("select 1 from {} where 0", dialect.Name(name)));
  const std::uint64_t middle = opened();
  connection.WriteLeniently(deletes ? fmt::format("delete from {} where 0", dialect.Name(name))
                                    : fmt::format("update {0} set {1} = {1} where 0", dialect.Name(name),
                                                  dialect.Quote(change.scope->columns.back().name)));
  if (opened() - middle <= middle - start) return Trace::kNone;
  const TextRows triggers =
      connection.Run(fmt::format("select 1 from information_schema.triggers where event_manipulation = '{}' and"
                                 " event_object_schema = {} and event_object_table = {}",
                                 deletes ? "DELETE" : "UPDATE", QuoteText(name.schema), QuoteText(name.name)));
  return triggers.empty() ? Trace::kFound : Trace::kUnknown;
}

Trace TraceByRows(Connection& connection, const Change& change, const std::function<std::uint64_t()>& write) {
  constexpr std::string_view kRows = "'Handler_delete', 'Handler_update'";
  const TextRows native = connection.Run("show variables like 'innodb_native_foreign_keys'");
  const std::uint64_t before = Counted(connection, kRows);
  const std::uint64_t written = write();
  // Without a key, the server's work tables add to the count.
  if (native.empty() || native[0][1] != "OFF" || change.scope->key_size == 0) return Trace::kUnknown;
  if (Counted(connection, kRows) - before <= written) return Trace::kNone;
  return HaveTriggersWritten(connection) ? Trace::kUnknown : Trace::kFound;
}

/// What a write to the table may write to in turn; nullopt if that cannot be told.
std::optional<std::vector<TableName>> Successors(Catalog& catalog, const Table& table, bool with_cascades) {
  const auto bodies = catalog.TriggerBodies(table);
  if (!bodies || table.columns.empty() || !table.stored) return std::nullopt;
  std::vector<TableName> successors;
  for (const std::string& body : *bodies) {
    const auto targets = TriggerTargets(body, table.name.schema);
    if (!targets) return std::nullopt;
    successors.insert(successors.end(), targets->begin(), targets->end());
  }
  for (const ForeignKey& key : table.referrers) {
    if (with_cascades && (key.ActsOnDelete() || key.ActsOnUpdate())) successors.push_back(key.child);
  }
  return successors;
}

}  // namespace

SideEffects FollowTriggers(Catalog& catalog, const std::vector<TableName>& written) {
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

SideEffects FindTriggersWrites(Connection& connection, Catalog& catalog, const std::vector<TableName>& written) {
  if (!HaveTriggersWritten(connection)) return {};
  SideEffects effects = FollowTriggers(catalog, written);
  effects.anywhere = effects.tables.empty();
  return effects;
}

bool CascadesUnseen(Connection& connection, const Grants& grants, const Dialect& dialect, const Change& change,
                    const std::function<std::uint64_t()>& write) {
  const Table& table = change.scope->table;
  const bool mariadb = connection.flavour() == Flavour::kMariaDb;
  if (mariadb) write();
  const Trace trace =
      mariadb ? TraceByOpenedTables(connection, dialect, change) : TraceByRows(connection, change, write);
  const bool is_explained = Any(table.referrers, [&](const ForeignKey& key) {
    return change.action == Change::Action::kDelete ? key.ActsOnDelete() : key.ActsOnUpdate();
  });
  if (trace == Trace::kNone) return false;
  return (trace == Trace::kFound && !is_explained) || !grants.Has("SELECT", {table.name.schema, ""});
}

}  // namespace dbsync::mysql
