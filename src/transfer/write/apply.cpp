#include "transfer/write/apply.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/convert/format_key.h"
#include "transfer/guards/scope.h"
#include "transfer/model/refusal.h"
#include "transfer/write/cascades.h"
#include "transfer/write/unique_swaps.h"
#include "transfer/write/verify.h"

namespace dbsync {
namespace {

using Action = Change::Action;

const Spool& RowsOf(const TableRun& table, Action action) {
  return action == Action::kInsert   ? table.differences.inserts()
         : action == Action::kUpdate ? table.differences.updates()
                                     : table.differences.deletes();
}

/// A table's inserts or updates without the columns that the destination generates. An update keeps its whole key.
struct WritableRows {
  WritableRows(const TableRun& table, Action action) : scope(table.plan.dest), rows(table.context.space) {
    const Scope& whole = table.plan.dest;
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < whole.columns.size(); ++i) {
      if (!whole.columns[i].generated || (action == Action::kUpdate && i < whole.key_size)) kept.push_back(i);
    }
    scope.columns.clear();
    for (const std::size_t i : kept) scope.columns.push_back(whole.columns[i]);
    scope.key_size =
        static_cast<std::size_t>(std::ranges::count_if(kept, [&](std::size_t i) { return i < whole.key_size; }));
    if (action == Action::kInsert || kept.size() > scope.key_size) AddProjection(RowsOf(table, action), kept, rows);
  }

  Scope scope;
  Spool rows;
};

std::vector<TableName> WrittenTables(const std::deque<TableRun>& tables) {
  std::vector<TableName> written;
  for (const TableRun& table : tables) {
    if (!table.differences.empty() || !table.plan.added.empty()) written.push_back(table.plan.dest.table.name);
  }
  return written;
}

/// Deletes go children first, and before all else where they can, as they free unique values. Updates and
/// inserts go parents first. A parent whose children are moving to another is deleted last.
class Applier {
 public:
  Applier(std::deque<TableRun>& tables, std::vector<TableGroup> groups, const RunContext& context, std::string identity)
      : tables_(tables),
        groups_(std::move(groups)),
        context_(context),
        session_(context.dest.main()),
        written_(WrittenTables(tables)),
        identity_(std::move(identity)) {
    for (TableRun& table : tables_) by_name_[table.plan.dest.table.name] = &table;
    JoinGroupsIfEntangled();
    FindLateDeletes();
  }

  std::unique_ptr<ChangeWriter> Run() {
    for (const Parking parking : {Parking::kNone, Parking::kNulls, Parking::kValues}) {
      try {
        Try(parking);
        break;
      } catch (const Error& error) {
        const auto can_park = [&](const TableRun& table) {
          return !table.differences.empty() && !ColumnsToPark(table, IsLate(table), parking).empty();
        };
        if (error.kind() != ErrorKind::kDuplicate || parking == Parking::kValues ||
            std::ranges::none_of(tables_, can_park))
          throw;
        if (parking == Parking::kNone) duplicate_ = error;
        context_.dest.Labelled([&] { std::exchange(writer_, nullptr)->Rollback(); });
        if (AddsColumns()) identity_ = IdentifyWritten(tables_, context_);
      }
    }
    return std::move(writer_);
  }

 private:
  void Try(Parking parking) {
    Begin();
    if (AddsColumns()) {
      CheckIdentity();
      AddColumns();
      identity_ = IdentifyWritten(tables_, context_);
    }
    CascadeGuard cascades(by_name_, context_);
    for (const TableRun& table : tables_) Labelled(table.plan.label, [&] { cascades.CheckWrites(table); });
    try {
      for (const TableRun& table : tables_) {
        if (parking != Parking::kNone) ParkRows(table, parking, cascades);
      }
    } catch (const Error& error) {
      // NULLs were of no use, so the duplicate is likelier to be real than the lack of a value to matter.
      if (parking == Parking::kValues && IsRefusal(error)) throw Error(*duplicate_);
      throw;
    }
    Write();
    CheckIdentity();
    const SideEffects effects = context_.dest.Labelled([&] { return writer_->FindSideEffects(); });
    const std::set<TableName> reached = cascades.Finish(effects);
    Verify([&](const TableRun& table) { return effects.anywhere || reached.contains(table.plan.dest.table.name); });
    for (const TableRun& table : tables_) {
      if (table.may_miss_filter) Labelled(table.plan.label, [&] { CheckFilterHolds(table); });
    }
  }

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

  void AddGrownTypes(const TableRun& table, std::vector<Prerequisite>& types) const {
    if (table.differences.empty() || table.plan.spec->schema_changes != SchemaChanges::kAdd) return;
    for (std::size_t i = 0; i < table.plan.masks.size(); ++i) {
      for (const Prerequisite& type : table.plan.source.columns[i].prerequisites) {
        const auto is_older = [&](const Prerequisite& there) { return there.name == type.name && there != type; };
        if (type.growth.empty() || std::ranges::none_of(table.plan.dest.columns[i].prerequisites, is_older)) continue;
        types.push_back(type);
      }
    }
  }

  void Begin() {
    std::vector<Prerequisite> types;
    for (const TableRun& table : tables_) AddGrownTypes(table, types);
    context_.dest.Labelled([&] {
      writer_ = session_.BeginWrite(written_, types);
      for (const Table& now : session_.catalog().DescribeTables(written_)) {
        const TablePlan& plan = by_name_.at(now.name)->plan;
        const auto is_kept = [&](const Column& column) {
          return now.Find(column.name) != nullptr && now.Find(column.name)->type == column.type;
        };
        if (!std::ranges::all_of(plan.dest.table.columns, is_kept))
          throw Error(ErrorKind::kTransient, plan.label + " was altered during the run");
      }
    });
  }

  /// Adding or dropping a column may rebuild a table, which gives it a new identity.
  bool AddsColumns() const {
    return std::ranges::any_of(tables_, [](const TableRun& table) { return !table.plan.added.empty(); });
  }

  void AddColumns() {
    for (const TableRun& table : tables_) {
      TablePlan& plan = table.plan;
      if (plan.added.empty()) continue;
      for (const std::string& notice : plan.notices) context_.job.Notice(notice);
      for (const std::size_t position : plan.added) {
        plan.dest.columns[position].sql.clear();
        context_.dest.Labelled([&] { writer_->AddColumn(plan.dest.table.name, plan.dest.columns[position]); });
        context_.job.Notice(fmt::format("{}: added the column {}", plan.label, plan.dest.columns[position].name));
      }
    }
  }

  void CheckIdentity() const {
    if (IdentifyWritten(tables_, context_) == identity_) return;
    throw Error(ErrorKind::kTransient, "a table or a schema of the destination was replaced during the run",
                "Nothing was changed. Run again when that is over.");
  }

  void ParkRows(const TableRun& table, Parking parking, CascadeGuard& cascades) const {
    const std::vector<std::size_t> columns = ColumnsToPark(table, IsLate(table), parking);
    Labelled(table.plan.label, [&] {
      const auto park = [&](const Spool& keys, std::uint64_t first) {
        cascades.CheckParking(table, columns, keys);
        context_.dest.Labelled([&] { Park(*writer_, table, columns, keys, first, parking); });
      };
      park(table.differences.movers(), 0);
      if (IsLate(table)) park(table.differences.deletes(), table.differences.movers().size());
    });
  }

  void Write() {
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, false);
    for (const TableGroup& group : groups_) WriteGroup(group, {Action::kUpdate, Action::kInsert}, false);
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, true);
  }

  void WriteGroup(const TableGroup& group, const std::vector<Action>& actions, bool late) {
    std::vector<Change> changes;
    std::deque<WritableRows> narrowed;
    for (const std::size_t member : group.members) {
      const TableRun& table = tables_[member];
      for (const Action action : actions) {
        const Spool& rows = RowsOf(table, action);
        if (rows.empty() || (action == Action::kDelete && IsLate(table) != late)) continue;
        const auto add = [&](const Scope& scope, const Spool& written) {
          changes.push_back({action, &scope, written.size(), [&written] { return written.Read(); }, scope.table.rows});
        };
        if (action != Action::kDelete &&
            std::ranges::any_of(table.plan.dest.columns, std::mem_fn(&Column::generated))) {
          const WritableRows& writable = narrowed.emplace_back(table, action);
          if (!writable.rows.empty()) add(writable.scope, writable.rows);
        } else {
          add(action == Action::kDelete && table.doomed_scope ? *table.doomed_scope : table.plan.dest, rows);
        }
      }
    }
    if (group.circular && !changes.empty()) return WriteTogether(changes, true);
    for (const Change& change : changes) WriteTogether({&change, 1}, false);
  }

  void WriteTogether(std::span<const Change> changes, bool circular) {
    const double work = Differences::WritingWork(
        std::accumulate(changes.begin(), changes.end(), std::uint64_t{0},
                        [](std::uint64_t sum, const Change& change) { return sum + change.count; }));
    const ProgressEstimator::Step step(context_.meter, work, Seconds(work));
    try {
      context_.dest.Labelled([&] { writer_->Apply(changes, circular); });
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
    const TableRun& table = *by_name_.at(change.scope->table.name);
    if (error.kind() == ErrorKind::kDuplicate && change.action == Action::kInsert &&
        context_.dest.database().traits().survives_errors) {
      if (const auto merged = FindMergedKeys(table)) {
        error = Error(ErrorKind::kData, *merged,
                      "Nothing was changed. Give the key's columns a collation that compares bytes.");
      }
    }
    const auto has_triggers = [](const TableRun& other) {
      return !other.differences.empty() && other.plan.dest.table.has_triggers;
    };
    const bool is_duplicate = error.kind() == ErrorKind::kDuplicate || error.cause().ends_with(": constraint failed");
    if (is_duplicate && error.advice().empty() && std::ranges::any_of(tables_, has_triggers)) {
      error = Error(error.kind(), error.cause(),
                    "Nothing was changed. If a trigger in the destination fills a synced table, drop the trigger or "
                    "exclude that table.")
                  .AtRow(error.row())
                  .Placed();
    }
    NameRow(error, *RowsOf(table, change.action).Read(), table.plan.dest, context_.dest.dialect(), table.plan.masks);
  }

  /// The tables whose written rows a cascade may have reached afterwards, unseen by the guard that looked before.
  std::set<const TableRun*> WrittenBeforeCascades() const {
    std::set<const TableRun*> exposed;
    ForEachReference([&](const ForeignKey& key, const TableRun& child, const TableRun& parent) {
      if ((key.ActsOnDelete() && IsLate(parent)) ||
          (key.ActsOnUpdate() && parent.differences.Changes(key.parent_columns)))
        exposed.insert(&child);
    });
    return exposed;
  }

  /// Reads back what may not be as it was written, and all of each table that `has_side_effects`.
  void Verify(const std::function<bool(const TableRun&)>& has_side_effects) {
    const std::set<const TableRun*> exposed = WrittenBeforeCascades();
    std::vector<TableRun*> whole;
    for (TableRun& table : tables_) {
      const TableName& name = table.plan.dest.table.name;
      // Nothing can reach a table that is still under its work name.
      const bool is_reached =
          has_side_effects(table) && !(table.plan.create && context_.dest.database().WorkName(name) != name);
      const bool is_written = !table.differences.inserts().empty() || !table.differences.updates().empty();
      const bool reads_back = is_written && (is_reached || MayAlterRows(table.plan) || exposed.contains(&table));
      if (reads_back && table.plan.key_size() > 0) Labelled(table.plan.label, [&] { VerifyWritten(table); });
      if (is_reached || (reads_back && table.plan.key_size() == 0)) whole.push_back(&table);

      table.history.NoteSideEffects(is_reached);
    }
    if (!std::ranges::all_of(whole, [](const TableRun* table) { return table->expected.has_value(); })) {
      for (const TableRun* table : whole) context_.redo.verified.insert(table->plan.dest.table.name);
      throw Error(ErrorKind::kTransient, "a trigger or a cascade wrote to more tables than were expected");
    }
    for (TableRun* table : whole) Labelled(table->plan.label, [&] { VerifyAll(*table, table->plan.dest.table.name); });
  }

  std::deque<TableRun>& tables_;
  std::vector<TableGroup> groups_;
  const RunContext& context_;
  Session& session_;
  std::unique_ptr<ChangeWriter> writer_;
  TablesByName by_name_;
  std::vector<TableName> written_;
  std::string identity_;
  std::set<const TableRun*> late_;
  std::optional<Error> duplicate_;  ///< What the writes met before any row was parked.
};

}  // namespace

bool NeedsSourceRows(const TableRun& table) {
  const bool has_no_key =
      table.plan.key_size() == 0 && !table.differences.inserts().empty() && MayAlterRows(table.plan);
  return !table.expected && (has_no_key || table.MayBeVerified());
}

void CheckUpdatable(const TableRun& table) {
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

std::string IdentifyWritten(const std::deque<TableRun>& tables, const RunContext& context) {
  const std::vector<TableName> written = WrittenTables(tables);
  return written.empty() ? "" : context.dest.Labelled([&] { return context.dest.main().catalog().Identify(written); });
}

std::unique_ptr<ChangeWriter> Apply(std::deque<TableRun>& tables, std::vector<TableGroup> groups,
                                    const RunContext& context, std::string identity) {
  return Applier(tables, std::move(groups), context, std::move(identity)).Run();
}

}  // namespace dbsync
