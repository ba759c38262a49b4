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

/// Does a delete open more tables than a select?
bool DeleteOpensMore(Connection& connection, const std::string& table) {
  const auto opened = [&] { return Counted(connection, "'Table_open_cache_hits', 'Table_open_cache_misses'"); };
  const std::uint64_t start = opened();
  connection.Run("select 1 from " + table + " where 0");
  const std::uint64_t middle = opened();
  connection.WriteLeniently("delete from " + table + " where 0");
  return opened() - middle > middle - start;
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

bool CascadesUnseen(Connection& connection, const Grants& grants, const Dialect& dialect, const Table& table,
                    const std::function<std::uint64_t()>& remove) {
  if (grants.SeesAllForeignKeys() || Any(table.referrers, std::mem_fn(&ForeignKey::ActsOnDelete))) {
    remove();
    return false;
  }
  if (connection.flavour() == Flavour::kMysql) {
    constexpr std::string_view kRows = "'Handler_delete', 'Handler_update'";
    const std::uint64_t before = Counted(connection, kRows);
    const std::uint64_t deleted = remove();
    return Counted(connection, kRows) - before > deleted && !HaveTriggersWritten(connection);
  }
  remove();
  return DeleteOpensMore(connection, dialect.Name(table.name)) &&
         connection
             .Run(fmt::format("select 1 from information_schema.triggers where event_manipulation = 'DELETE' and"
                              " event_object_schema = {} and event_object_table = {}",
                              QuoteText(table.name.schema), QuoteText(table.name.name)))
             .empty();
}

}  // namespace dbsync::mysql
