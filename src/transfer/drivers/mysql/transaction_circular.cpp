#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/mysql/transaction.h"
#include "transfer/model/failures.h"

// InnoDB checks a foreign key row by row, so some changes pass in no order. With its checks off, nothing guards the
// rows of a table that the user cannot see. So they go off for updates and deletes only if no table is hidden.

namespace dbsync::drivers::mysql {
namespace {

using Action = Change::Action;

/// Runs `write`, and fails if a foreign key that the changes bear on then has more orphans than before.
void ForbidNewOrphans(Connection& connection, const Dialect& dialect, const std::vector<Change>& changes,
                      const std::function<void()>& write) {
  std::map<std::string, std::pair<const ForeignKey*, std::int64_t>> orphans;
  for (const Change& change : changes) {
    const Table& table = change.scope->table;
    for (const auto* keys : {&table.foreign_keys, &table.referrers}) {
      if (change.action == (keys == &table.referrers ? Action::kInsert : Action::kDelete)) continue;
      for (const ForeignKey& key : *keys) orphans[CountOrphans(dialect, key)].first = &key;
    }
  }
  for (auto& [sql, before] : orphans) before.second = connection.Run(sql).at(0).Number(0);
  write();
  for (const auto& [sql, before] : orphans) {
    if (connection.Run(sql).at(0).Number(0) <= before.second) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("the changes would break {} of {}", DescribeForeignKey(*before.first), before.first->child.name),
        "Nothing was changed. Sync both tables in one contract, or remove those rows first: no cascade can run while "
        "rows that refer to each other are written.");
  }
}

/// The grants without which the user cannot tell that the changes leave no orphans.
std::set<std::string> GrantsToSeeChildren(const Grants& grants, std::span<const Change> changes) {
  std::set<std::string> statements;
  for (const Change& change : changes) {
    if (change.action == Action::kInsert) continue;
    if (!grants.SeesAllForeignKeys()) statements.insert(grants.Statement("PROCESS", {}));
    for (const ForeignKey& key : change.scope->table.referrers) {
      if (!key.child_is_readable) statements.insert(grants.Statement("SELECT", key.child));
    }
  }
  return statements;
}

/// The columns by which the change's rows refer to the group's tables, and which may be NULL until it is made.
std::vector<std::string> Detachable(const Change& change, std::span<const Change> group) {
  const Scope& scope = *change.scope;
  std::vector<std::string> names;
  for (const ForeignKey& key : scope.table.foreign_keys) {
    if (std::ranges::none_of(group, [&](const Change& other) { return other.scope->table.name == key.parent; }))
      continue;
    for (const std::string& name : key.columns) {
      const Column* column = scope.table.Find(name);
      const auto position = scope.Position(name);
      const auto is_parent = [&](const ForeignKey& referrer) { return Contains(referrer.parent_columns, name); };
      if (column != nullptr && column->nullable && !column->generated &&
          std::ranges::none_of(scope.table.referrers, is_parent) &&
          (position ? *position >= scope.key_size : change.action == Action::kDelete) && !Contains(names, name))
        names.push_back(name);
    }
  }
  return names;
}

}  // namespace

void Transaction::ApplyUnchecked(const std::vector<Change>& changes) {
  connection_.Run("set foreign_key_checks = 0");
  for (const Change& change : changes) ApplyOne(change);
  connection_.Run("set foreign_key_checks = 1");
}

void Transaction::Detach(const Change& change, std::span<const Change> group) {
  const std::vector<std::string> names = Detachable(change, group);
  if (names.empty() || change.scope->key_size == 0) return;
  std::map<std::string, std::string> values;
  for (const std::string& name : names) values[name] = "null";
  // A check or a trigger may forbid it, and the change may pass all the same.
  const std::string sql = UpdateOf(*change.scope, Stage(change), values);
  TryExecute([&] { connection_.WriteLeniently(sql); });
}

/// Each round deletes the rows that no other refers to any more.
void Transaction::DeleteInRounds(std::vector<Change> changes) {
  for (bool progress = true; progress;) {
    progress = false;
    std::erase_if(changes, [&](const Change& change) {
      if (change.scope->key_size == 0) return false;
      const Pairs pairs = Stage(change);
      const std::string sql =
          fmt::format("delete ignore {} from {}{}", dialect_.Quote(change.scope->alias), pairs.join, pairs.where);
      while (Watched(change, pairs, [&] { return connection_.WriteLeniently(sql); }) > 0) progress = true;
      return Count(pairs) == 0;
    });
  }
  for (const Change& change : changes) ApplyOne(change);  // The server's error says what blocks the rest.
}

void Transaction::ApplyChecked(std::span<const Change> changes) {
  std::map<Action, std::vector<Change>> by_action;
  for (const Change& change : changes) {
    by_action[change.action].push_back(change);
    if (change.action != Action::kInsert) Detach(change, changes);
  }
  DeleteInRounds(by_action[Action::kDelete]);
  ForbidNewOrphans(connection_, dialect_, by_action[Action::kInsert], [&] {
    ApplyUnchecked(by_action[Action::kInsert]);
    for (const Change& change : by_action[Action::kUpdate]) ApplyOne(change);
  });
}

void Transaction::ApplyCircular(std::span<const Change> changes) {
  const auto is_about_keys = [](const Error& error) { return HasSubstring(Lower(error.cause()), "foreign key"); };
  connection_.Run("savepoint checked");
  try {
    for (const Change& change : changes) ApplyOne(change);
    return;
  } catch (const Error& error) {
    // A cascade that got to a row first shows as a row too few. If it was a deadlock, the savepoint is gone.
    const bool by_order = is_about_keys(error) || error.kind() == ErrorKind::kTransient;
    if (!by_order || connection_.TryRun("rollback to checked")) throw;
  }
  const std::set<std::string> grants = GrantsToSeeChildren(catalog_.grants(), changes);
  if (grants.empty()) {
    const std::vector<Change> all(changes.begin(), changes.end());
    return ForbidNewOrphans(connection_, dialect_, all, [&] { ApplyUnchecked(all); });
  }
  try {
    ApplyChecked(changes);
  } catch (const Error& error) {
    if (!IsRefusal(error) || !error.is_from_server() || !is_about_keys(error)) throw;
    throw Error(error.kind(), error.cause(),
                "Nothing was changed. If the rows only refer to each other, dbsync can write them once it sees all"
                " tables that may refer to them: " +
                    Join(grants, "; "));
  }
}

}  // namespace dbsync::drivers::mysql
