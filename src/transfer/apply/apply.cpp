#include "transfer/apply/apply.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "core/error.h"
#include "transfer/apply/parking.h"
#include "transfer/apply/verify.h"
#include "transfer/compare/mention.h"
#include "transfer/support/strings.h"

namespace dbsync {
namespace {

using Action = Change::Action;

const Spool& RowsOf(const TableRun& table, Action action) {
  return action == Action::kInsert   ? table.differences.inserts()
         : action == Action::kUpdate ? table.differences.updates()
                                     : table.differences.deletes();
}

bool Acts(const std::string& action) { return action != "no action" && action != "restrict"; }

/// Deletes go children first, and before all else where they can, as they free unique values. Updates and
/// inserts go parents first. A parent whose children are moving to another is deleted last.
class Applier {
 public:
  Applier(std::deque<TableRun>& tables, std::vector<TableGroup> groups, const RunContext& context)
      : tables_(tables), groups_(std::move(groups)), context_(context), session_(context.dest.main()) {
    for (TableRun& table : tables_) {
      by_name_[table.plan.dest.table.name] = &table;
      if (!table.differences.empty() || !table.plan.added.empty()) written_.push_back(table.plan.dest.table.name);
    }
    JoinGroupsIfEntangled();
    FindLateDeletes();
  }

  void Run() {
    for (const TableRun& table : tables_) GrowTypes(table);
    std::string stamp = Begin();
    try {
      Write();
    } catch (const Error& error) {
      const auto can_park = [&](const TableRun& table) {
        return !table.differences.empty() && !ColumnsToPark(table, IsLate(table)).empty();
      };
      if (error.kind() != ErrorKind::kDuplicate || !Any(tables_, can_park)) throw;
      context_.dest.Labelled([&] { session_.Rollback(); });
      stamp = Begin();
      for (const TableRun& table : tables_) ParkRows(table);
      Write();
    }
    if (!Verify()) return;
    for (TableRun& table : tables_) {
      if (table.ledger.IsActive()) table.ledger.Vouch(stamp);
    }
  }

 private:
  /// Calls `visit` with each foreign key between two tables that exist, its child and its parent.
  template <typename Visit>
  void ForEachReference(const Visit& visit) const {
    for (TableRun& child : tables_) {
      for (const ForeignKey& key : child.plan.dest.table.foreign_keys) {
        if (!child.plan.create && by_name_.contains(key.parent)) visit(key, child, *by_name_.at(key.parent));
      }
    }
  }

  /// When a value that others refer to changes, no order of the tables keeps their keys whole.
  void JoinGroupsIfEntangled() {
    bool entangled = false;
    ForEachReference([&](const ForeignKey& key, const TableRun& /*child*/, const TableRun& parent) {
      entangled = entangled || parent.differences.Changes(key.parent_columns);
    });
    if (!entangled) return;
    TableGroup all{.circular = true};
    for (const TableGroup& group : groups_)
      all.members.insert(all.members.end(), group.members.begin(), group.members.end());
    groups_ = {all};
  }

  void FindLateDeletes() {
    for (std::size_t before = 1; before != late_.size();) {
      before = late_.size();
      ForEachReference([&](const ForeignKey& key, const TableRun& child, const TableRun& parent) {
        if (child.differences.Changes(key.columns) || IsLate(child)) late_.insert(&parent);
      });
      if (late_.empty()) break;
    }
  }

  bool IsLate(const TableRun& table) const { return late_.contains(&table) && !table.differences.deletes().empty(); }

  void GrowTypes(const TableRun& table) const {
    if (table.differences.empty() || table.plan.spec->schema_changes != SchemaChanges::kAdd) return;
    for (std::size_t i = 0; i < table.plan.masks.size(); ++i) {
      for (const Prerequisite& type : table.plan.source.columns[i].prerequisites) {
        const auto is_older = [&](const Prerequisite& there) { return there.name == type.name && there != type; };
        if (type.growth.empty() || !Any(table.plan.dest.columns[i].prerequisites, is_older)) continue;
        context_.dest.Labelled([&] { session_.Grow(type); });
      }
    }
  }

  std::string Begin() {
    return context_.dest.Labelled([&] {
      std::string stamp = session_.BeginWrite(written_);
      for (const Table& now : context_.dest.database().Describe(session_, written_)) {
        TablePlan& plan = by_name_.at(now.name)->plan;
        const auto is_kept = [&](const Column& column) {
          return now.Find(column.name) != nullptr && now.Find(column.name)->type == column.type;
        };
        if (!All(plan.dest.table.columns, is_kept))
          throw Error(ErrorKind::kTransient, plan.label + " was altered during the run");
        if (!plan.added.empty()) {
          for (const std::string& notice : plan.notices) context_.job.Notice(notice);
        }
        for (const std::size_t position : plan.added) {
          plan.dest.columns[position].sql.clear();
          session_.AddColumn(now.name, plan.dest.columns[position]);
          context_.job.Notice(fmt::format("{}: added the column {}", plan.label, plan.dest.columns[position].name));
        }
      }
      return stamp;
    });
  }

  void ParkRows(const TableRun& table) const {
    const std::vector<std::size_t> columns = ColumnsToPark(table, IsLate(table));
    Labelled(table.plan.label, [&] {
      context_.dest.Labelled([&] {
        Park(table, columns, table.differences.movers(), 0);
        if (IsLate(table)) Park(table, columns, table.differences.deletes(), table.differences.movers().size());
      });
    });
  }

  void Write() {
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, false);
    for (const TableGroup& group : groups_) WriteGroup(group, {Action::kUpdate, Action::kInsert}, false);
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, true);
  }

  void WriteGroup(const TableGroup& group, const std::vector<Action>& actions, bool late) {
    std::vector<Change> changes;
    for (const std::size_t member : group.members) {
      const TableRun& table = tables_[member];
      for (const Action action : actions) {
        const Spool& rows = RowsOf(table, action);
        if (rows.empty() || (action == Action::kDelete && IsLate(table) != late)) continue;
        const Scope& scope = action == Action::kDelete && table.doomed_scope ? *table.doomed_scope : table.plan.dest;
        changes.push_back({action, &scope, rows.size(), [&rows] { return rows.Read(); }});
      }
    }
    if (group.circular && !changes.empty()) return WriteTogether(changes, true);
    for (const Change& change : changes) WriteTogether({&change, 1}, false);
  }

  void WriteTogether(std::span<const Change> changes, bool circular) {
    const double work = Differences::WritingWork(
        std::accumulate(changes.begin(), changes.end(), std::uint64_t{0},
                        [](std::uint64_t sum, const Change& change) { return sum + change.count; }));
    const Meter::Step step(context_.meter, work, Seconds(work));
    try {
      context_.dest.Labelled([&] { session_.Apply(changes, circular); });
    } catch (Error& error) {
      std::set<std::string> labels;
      for (const Change& change : changes) labels.insert(by_name_.at(change.scope->table.name)->plan.label);
      if (changes.size() == 1) Explain(error, changes.front());
      error.In(Join(labels, ", "));
      throw;
    }
  }

  /// Adds the key of the row that the destination refused, where that can be known.
  void Explain(Error& error, const Change& change) const {
    if (error.kind() == ErrorKind::kDuplicate && change.action == Action::kInsert && session_.SurvivesErrors()) {
      if (const auto merged = FindMergedKeys(*by_name_.at(change.scope->table.name))) {
        error = Error(ErrorKind::kData, *merged,
                      "Nothing was changed. Give the key's columns a collation that compares bytes.");
      }
    }
    NameRow(error, *change.open(), *change.scope, context_.dest.dialect());
  }

  /// A parent's row can go with no harm to the child's if the source has the same foreign key, and so no such rows.
  static bool IsHarmless(const ForeignKey& key, const TableRun& child, const TableRun& parent) {
    const Scope& scope = parent.plan.source;
    const auto is_same = [&](const ForeignKey& theirs) {
      return theirs.parent == scope.table.name && Lower(Join(theirs.columns, ",")) == Lower(Join(key.columns, ","));
    };
    const Column& id = scope.columns.front();
    const bool by_plain_key = scope.key_size == 1 && parent.plan.KeyIsTrusted() &&
                              key.parent_columns == std::vector{parent.plan.dest.columns.front().name};
    return by_plain_key && !id.type.dynamic && id.type.kind != Kind::kText && scope.filter.empty() &&
           !child.selection.by_key && Any(child.plan.source.table.foreign_keys, is_same);
  }

  /// True if nothing but our own statements can have written in the transaction.
  bool Verify() {
    std::set<const TableRun*> struck;
    ForEachReference([&](const ForeignKey& key, const TableRun& child, const TableRun& parent) {
      const bool by_delete =
          Acts(key.on_delete) && !parent.differences.deletes().empty() && !IsHarmless(key, child, parent);
      if (by_delete || (Acts(key.on_update) && parent.differences.Changes(key.parent_columns))) struck.insert(&child);
    });
    bool alone = struck.empty();
    for (TableRun& table : tables_) {
      const bool altered = !table.differences.empty() && MayAlterRows(table.plan);
      Labelled(table.plan.label, [&] {
        if (struck.contains(&table)) return VerifyAll(table, table.plan.dest.table.name);
        if (altered) VerifyWritten(table);
      });
      alone = alone && !(altered && table.plan.dest.table.has_triggers);
    }
    return alone;
  }

  std::deque<TableRun>& tables_;
  std::vector<TableGroup> groups_;
  const RunContext& context_;
  Session& session_;
  std::map<TableName, TableRun*> by_name_;
  std::vector<TableName> written_;
  std::set<const TableRun*> late_;
};

}  // namespace

void CheckLimits(const TableRun& table) {
  const Counts counts = table.accounts.Total();
  const bool is_shard = table.context.options.shard.count > 1;
  if (counts.deleted > 0 && counts.source == 0 && !table.plan.allow_empty_source &&
      !(is_shard && HasRows(table.context.source, table.plan.source))) {
    throw Error(ErrorKind::kData,
                fmt::format("the source has no rows, and the destination would lose its {}", counts.deleted),
                "Nothing was changed. If that is right, set allowEmptySource: true.");
  }
  if (const auto limit = table.plan.spec->max_deletes) {
    const double most = limit->is_percent ? limit->amount * static_cast<double>(counts.dest) / 100 : limit->amount;
    if (static_cast<double>(counts.deleted) > most) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} of {} rows would be deleted, and maxDeletes is {}{}", counts.deleted, counts.dest,
                              limit->amount, limit->is_percent ? "%" : ""),
                  "Nothing was changed. See them with dbsync diff; if they are right, raise maxDeletes.");
    }
  }
  for (const Column& column : table.plan.dest.columns) {
    if (!column.immutable || !table.differences.Changes({column.name})) continue;
    throw Error(ErrorKind::kData,
                fmt::format("values of {} differ, and the destination lets nobody update them", column.name),
                "Nothing was changed. Make it GENERATED BY DEFAULT, or list it in excludeColumns.");
  }
}

double ApplyWork(const std::deque<TableRun>& tables) {
  std::uint64_t rows = 0;
  for (const TableRun& table : tables)
    rows +=
        table.differences.inserts().size() + table.differences.updates().size() + table.differences.deletes().size();
  return Differences::WritingWork(rows);
}

void Apply(std::deque<TableRun>& tables, std::vector<TableGroup> groups, const RunContext& context) {
  Applier(tables, std::move(groups), context).Run();
}

}  // namespace dbsync
