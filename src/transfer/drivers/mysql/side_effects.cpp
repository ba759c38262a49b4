#include "transfer/drivers/mysql/side_effects.h"

#include "transfer/drivers/mysql/statement_text.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

/// The session counts the statements of triggers too, even of those that its user cannot see. Its counts of rows would
/// not do: they include the server's own work tables, and leave out an update that changes nothing.
bool HaveTriggersWritten(Connection& connection) {
  std::uint64_t statements = 0;
  for (const TextRow& counter :
       connection.Run("show session status where variable_name in ('Com_delete', 'Com_delete_multi', 'Com_insert',"
                      " 'Com_insert_select', 'Com_load', 'Com_replace', 'Com_replace_select', 'Com_update',"
                      " 'Com_update_multi')"))
    statements += static_cast<std::uint64_t>(counter.Number(1));
  return statements != connection.writes();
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

}  // namespace dbsync::mysql
