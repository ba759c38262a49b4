#include "transfer/write/cascades.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/capture/pass.h"

namespace dbsync::write {
namespace {

constexpr std::size_t kMemoryBytes = std::size_t{4} << 20U;

/// `child` is null if it is not synced.
Error Refusal(const Target& parent, const ForeignKey& key, const Target* child, bool deleting,
              const std::string& rows) {
  const bool is_near = key.child.schema == parent.plan.dest.table.name.schema;
  const std::string label =
      child != nullptr ? child->plan.dest_label : (is_near ? "" : key.child.schema + ".") + key.child.name;
  const std::string write = deleting ? "deleting" : "updating " + Join(key.parent_columns, ", ") + " in";
  const std::string cause = fmt::format(
      "{} rows here would also {} {} of {} that the run would not otherwise change, through the foreign key on ({}) "
      "with "
      "ON {} {}",
      write, deleting && key.on_delete == "cascade" ? "delete" : "change", rows, label, Join(key.columns, ", "),
      deleting ? "DELETE" : "UPDATE", deleting ? key.on_delete : key.on_update);
  if (child != nullptr && child->plan.deletes && child->plan.dest.filter.empty()) {
    return {
        ErrorKind::kData, cause,
        fmt::format("Nothing was changed. The source still has those rows. If their parent is there under another key, "
                    "give {} idColumns: [{}]; else drop the foreign key.",
                    parent.plan.label, Join(key.parent_columns, ", "))};
  }
  const std::string spare = deleting ? fmt::format("give {} mode: upsert", parent.plan.label) : "exclude that column";
  return {ErrorKind::kData, cause,
          fmt::format(
              "Nothing was changed. Mirror all of {} in the same contract with no cursor, {}, or set cascades: allow.",
              label, spare)};
}

/// True if the child's rows in other shards may go with their parents: the source's own foreign key says that it has no
/// such rows, and their shards put back any that have moved to another parent, with nothing lost.
bool MayPrecedeOtherShards(const Target& parent, const ForeignKey& key, const Target& child) {
  const TablePlan& plan = child.plan;
  const auto is_same = [&](const ForeignKey& theirs) {
    return theirs.parent == parent.plan.source.table.name &&
           Lower(Join(theirs.columns, ",")) == Lower(Join(key.columns, ","));
  };
  return !child.plan.shard_rows.dest.empty() && child.plan.deletes && plan.dest.filter.empty() && plan.key_size() > 0 &&
         parent.plan.source.filter.empty() && std::ranges::any_of(plan.source.table.foreign_keys, is_same) &&
         std::ranges::all_of(plan.dest.table.columns,
                             [&](const Column& column) { return column.generated || plan.dest.Position(column.name); });
}

/// Calls `visit` with conditions that together find these rows of the parent: keys or, if it has none, whole rows.
void ForEachCondition(const Target& parent, const ForeignKey& key, const Spool& rows,
                      const std::function<void(const std::string&)>& visit) {
  const Scope& scope = parent.plan.dest;
  const Dialect& dialect = parent.dest.dialect();
  const auto pass_on = [&](const RowBatch& /*rows*/, const std::string& condition) { visit(condition); };
  if (scope.key_size > 0) return capture::ForEachKeyBatch(rows, scope.Key(), dialect, pass_on);
  std::vector<std::size_t> positions;
  std::vector<Column> columns;
  for (const std::string& name : key.parent_columns) {
    const auto position = FindColumn(scope.columns, name);
    if (!position) return visit("");
    positions.push_back(*position);
    columns.push_back(scope.columns[*position]);
  }
  SpillSpace space(kMemoryBytes);
  Spool values(space);
  AddProjection(rows, positions, values);
  capture::ForEachKeyBatch(values, columns, dialect, pass_on);
}

/// A query for `columns` of the child's rows that refer to the parent's rows which meet `condition`.
std::string SelectChildren(const Dialect& dialect, const Scope& parent, const std::string& condition,
                           const ForeignKey& key, const Scope& child) {
  std::vector<std::string> values;
  std::vector<std::string> tests;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    values.push_back(fmt::format("{} as dbsync_{}", dialect.Quote(key.parent_columns[i]), i));
    // The parent stands on the left, since its collation is the one that a foreign key uses.
    tests.push_back(
        fmt::format("dbsync_parent.dbsync_{} = {}.{}", i, dialect.Quote(child.alias), dialect.Quote(key.columns[i])));
  }
  return fmt::format("{} join (select distinct {} from {}{}) dbsync_parent on {}",
                     dialect.Select({.table = child.table, .alias = child.alias}, child.columns, ""),
                     Join(values, ", "), dialect.From(parent), Where(AllOf({parent.filter, condition})),
                     Join(tests, " and "));
}

}  // namespace

const CascadeGuard::Child& CascadeGuard::ChildOf(const ForeignKey& key) {
  const auto [entry, is_new] = children_.try_emplace(key.child);
  Child& child = entry->second;
  if (!is_new) return child;
  if (tables_.contains(key.child)) return child = {tables_.at(key.child)->plan.dest.table, tables_.at(key.child)};
  SessionPool& pool = dest_;
  child.table = pool.Labelled([&] { return pool.main().catalog().DescribeTables({key.child}).front(); });
  for (const TableName& ancestor : child.table.ancestors) {
    const auto found = tables_.find(ancestor);
    if (found == tables_.end()) continue;
    const TablePlan& plan = found->second->plan;
    if (!Contains(plan.dest.table.descendants, key.child) || plan.descendants.in_scope.contains(key.child))
      child.target = found->second;
  }
  // A foreign key does not bind the tables that inherit from its child.
  child.table.only = !child.table.descendants.empty();
  return child;
}

std::uint64_t CascadeGuard::CountUnintended(const Target& parent, const ForeignKey& key, const Spool& rows,
                                            Spool* in_other_shards) {
  SessionPool& pool = dest_;
  const Dialect& dialect = pool.dialect();
  const Child& child = ChildOf(key);
  Scope from = parent.plan.dest;
  from.filter = from.KeyFilter();
  Scope to = child.target == nullptr ? Scope{.alias = "dbsync_child"} : child.target->plan.dest;
  to.table = child.table;
  if (child.target == nullptr)
    to.columns = {child.table.columns.at(FindColumn(child.table.columns, key.columns.front()).value_or(0))};
  if (to.key_size > 0) to.columns = to.Key();
  // Unless a key names one row, a row outside the filter could pass for one inside.
  const std::string filter = child.target == nullptr      ? ""
                             : in_other_shards != nullptr ? child.target->plan.shard_rows.dest
                                                          : child.target->plan.dest.KeyFilter();

  SpillSpace space(kMemoryBytes);
  Spool reached(space);
  std::uint64_t outside = 0;
  ForEachCondition(parent, key, rows, [&](const std::string& condition) {
    // The lock keeps other writers from adding a child until the commit.
    const std::vector<Column> first = {from.columns.front()};
    const std::string children = SelectChildren(dialect, from, condition, key, to);
    pool.Labelled([&] {
      Session& session = pool.main();
      ForEachRow(
          *session.Read(dialect.Select(from, first, condition) + (dialect.traits().locks_rows ? " for update" : ""),
                        first),
          [](Row /*row*/) {});
      ForEachRow(*session.Read(children + Where(filter), to.columns), [&](Row row) { reached.Add(row); });
      if (!filter.empty())
        ForEachRow(*session.Read(children + Where(Unless(filter)), to.columns),
                   [&](Row row) { in_other_shards != nullptr ? in_other_shards->Add(row) : void(++outside); });
    });
  });
  if (child.target == nullptr || reached.empty()) return outside + reached.size();
  Spool intended(space);
  const ChangeSet& changes = child.target->changes;
  ForEachRow(*changes.deletes().Read(), [&](Row row) { intended.Add(row); });
  if (std::ranges::all_of(key.columns, [&](const std::string& name) {
        return FindColumn(child.target->plan.dest.columns, name).has_value();
      }))
    ForEachRow(*changes.KeysChanging(key.columns).Read(), [&](Row row) { intended.Add(row); });
  return outside + capture::CountUnmatched(reached, intended, dest_.tasks().stop());
}

void CascadeGuard::Check(const Target& parent, const ForeignKey& key, const Spool& rows, bool deleting, int depth) {
  if (rows.empty()) return;
  const Child& child = ChildOf(key);
  if (child.target != nullptr && child.target->plan.create) return;
  const auto allows = [](const Target* table) {
    return table != nullptr && table->plan.spec->cascades == Cascades::kAllow;
  };
  const bool is_allowed = allows(&parent) || allows(child.target);
  if (child.target == nullptr && (!key.child_is_readable || child.table.columns.empty())) {
    if (is_allowed) return void(allowed_.insert(key.child));
    Error error = Refusal(parent, key, child.target, deleting, "rows");
    unread_.emplace(key.child, error.In(parent.plan.label));
    return;
  }
  constexpr int kLongestChain = 100;
  SpillSpace space(kMemoryBytes);
  Spool in_other_shards(space);
  const bool may_precede =
      deleting && child.target != nullptr && depth < kLongestChain && MayPrecedeOtherShards(parent, key, *child.target);
  const std::uint64_t count = CountUnintended(parent, key, rows, may_precede ? &in_other_shards : nullptr);
  if (!in_other_shards.empty()) {
    allowed_.insert(child.target->plan.dest.table.name);
    for (const ForeignKey& next : child.target->plan.dest.table.referrers) {
      const bool deletes = key.on_delete == "cascade";
      const bool is_nulled = std::ranges::any_of(next.parent_columns,
                                                 [&](const std::string& name) { return Contains(key.columns, name); });
      if (deletes ? next.ActsOnDelete() : next.ActsOnUpdate() && is_nulled)
        Check(*child.target, next, in_other_shards, deletes, depth + 1);
    }
  }
  if (count == 0) return;
  if (!is_allowed)
    throw Refusal(parent, key, child.target, deleting, fmt::format("{} row{}", count, count == 1 ? "" : "s"));
  allowed_.insert(child.target == nullptr ? key.child : child.target->plan.dest.table.name);
}

void CascadeGuard::CheckWrites(const Target& parent) {
  for (const ForeignKey& key : parent.plan.dest.table.referrers) {
    if (key.ActsOnDelete()) Check(parent, key, parent.changes.deletes(), true);
    if (key.ActsOnUpdate()) Check(parent, key, parent.changes.KeysChanging(key.parent_columns), false);
  }
}

void CascadeGuard::CheckPlaceholders(const Target& parent, const std::vector<std::size_t>& columns, const Spool& keys) {
  const Scope& scope = parent.plan.dest;
  for (const ForeignKey& key : scope.table.referrers) {
    const std::vector<std::string> followed = scope.table.WithInputs(key.parent_columns);
    const auto is_followed = [&](std::size_t column) { return Contains(followed, scope.columns[column].name); };
    if (key.ActsOnUpdate() && std::ranges::any_of(columns, is_followed)) Check(parent, key, keys, false);
  }
}

std::set<TableName> CascadeGuard::Finish(const SideEffects& effects) const {
  for (const auto& [name, grant] : effects.unseen_cascades) {
    const TablePlan& plan = tables_.at(name)->plan;
    if (plan.spec->cascades == Cascades::kAllow) continue;
    throw Error(ErrorKind::kData,
                plan.label + ": the changes here may cascade into a table that the destination's user cannot see",
                "Nothing was changed. Set cascades: allow, or let dbsync see all foreign keys: " + grant);
  }
  for (const auto& [child, error] : unread_) {
    if (effects.tables.contains(child)) throw Error(error);
    if (effects.counts_cascades) continue;
    throw Error(
        error.kind(),
        fmt::format("a foreign key of {} may cascade, and the destination's user cannot read that table to tell",
                    child.name),
        "Nothing was changed. Grant SELECT on it, or set cascades: allow.");
  }
  std::set<TableName> reached = effects.tables;
  reached.insert(allowed_.begin(), allowed_.end());
  if (effects.counts_cascades) return reached;
  // What a trigger or an allowed cascade has written may cascade in turn, also through tables that are not synced.
  for (std::size_t before = 0; before != reached.size();) {
    before = reached.size();
    for (const auto& [name, table] : tables_) {
      const auto is_exposed = [&](const ForeignKey& key) {
        return key.Acts() && (!tables_.contains(key.parent) || reached.contains(key.parent));
      };
      if (std::ranges::any_of(table->plan.dest.table.foreign_keys, is_exposed)) reached.insert(name);
    }
  }
  return reached;
}

}  // namespace dbsync::write
