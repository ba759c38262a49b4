#include "transfer/write/apply.h"

#include <fmt/format.h>

#include <deque>

#include "core/strings.h"
#include "transfer/convert/messages.h"
#include "transfer/model/failures.h"
#include "transfer/write/cascades.h"
#include "transfer/write/unique_swaps.h"
#include "transfer/write/verify.h"

namespace dbsync::write {
namespace {

using Action = Change::Action;

const Spool& RowsOf(const Target& table, Action action) {
  return action == Action::kInsert   ? table.changes.inserts()
         : action == Action::kUpdate ? table.changes.updates()
                                     : table.changes.deletes();
}

/// A table's inserts or updates without the columns that the destination generates. An update keeps its whole key.
struct WritableRows {
  WritableRows(const Target& table, Action action, SpillSpace& space) : scope(table.plan.dest), rows(space) {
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

std::vector<TableName> WrittenTables(std::span<const Target> tables) {
  std::vector<TableName> written;
  for (const Target& table : tables) {
    if (!table.changes.empty() || !table.plan.added.empty()) written.push_back(table.plan.dest.table.name);
  }
  return written;
}

/// Deletes go children first, and before all else where they can, as they free unique values. Updates and
/// inserts go parents first. A parent whose children are moving to another is deleted last.
class Applier {
 public:
  Applier(std::span<const Target> tables, std::vector<plan::TableGroup> groups, std::string identity,
          const Notify& notify)
      : tables_(tables),
        groups_(std::move(groups)),
        dest_(tables.front().dest),
        notify_(notify),
        written_(WrittenTables(tables)),
        identity_(std::move(identity)) {
    for (const Target& table : tables_) by_name_[table.plan.dest.table.name] = &table;
    JoinGroupsIfEntangled();
    FindLateDeletes();
  }

  Applied Run() {
    for (const Placeholder placeholder : {Placeholder::kNone, Placeholder::kNulls, Placeholder::kValues}) {
      try {
        Try(placeholder);
        break;
      } catch (const Error& error) {
        const auto can_vacate = [&](const Target& table) {
          return !table.changes.empty() && !ColumnsToVacate(table, IsLate(table), placeholder).empty();
        };
        if (error.kind() != ErrorKind::kDuplicate || placeholder == Placeholder::kValues ||
            std::ranges::none_of(tables_, can_vacate))
          throw;
        if (placeholder == Placeholder::kNone) duplicate_ = error;
        dest_.Labelled([&] { std::exchange(writer_, nullptr)->Rollback(); });
        if (AddsColumns()) identity_ = IdentifyWritten(tables_);
      }
    }
    for (const Target& table : tables_) {
      if (!table.plan.added.empty()) dest_.Labelled([&] { writer_->CompleteColumns(table.plan.additions, notify_); });
      for (const std::size_t i : LaggingCounters(table.plan))
        dest_.Labelled([&] {
          writer_->AdvanceCounter(table.plan.dest.table, table.plan.dest.columns[i],
                                  *table.plan.source.columns[i].counter, notify_);
        });
    }
    return {std::move(writer_), std::move(reached_)};
  }

 private:
  void Try(Placeholder placeholder) {
    Begin();
    if (AddsColumns()) {
      CheckIdentity();
      AddColumns();
      identity_ = IdentifyWritten(tables_);
    }
    CascadeGuard cascades(by_name_, dest_);
    for (const Target& table : tables_) Labelled(table.plan.label, [&] { cascades.CheckWrites(table); });
    try {
      for (const Target& table : tables_) {
        if (placeholder != Placeholder::kNone) VacateRows(table, placeholder, cascades);
      }
    } catch (const Error& error) {
      // NULLs were of no use, so the duplicate is likelier to be real than the lack of a value to matter.
      if (placeholder == Placeholder::kValues && IsRefusal(error)) throw Error(*duplicate_);
      throw;
    }
    Write();
    CheckIdentity();
    const SideEffects effects = dest_.Labelled([&] { return writer_->FindSideEffects(); });
    const std::set<TableName> reached = cascades.Finish(effects);
    Verify([&](const Target& table) { return effects.anywhere || reached.contains(table.plan.dest.table.name); });
  }

  /// Calls `visit` with each foreign key between two tables that exist, its child and its parent.
  template <typename Visit>
  void ForEachReference(const Visit& visit) const {
    for (const Target& child : tables_) {
      for (const ForeignKey& key : child.plan.dest.table.foreign_keys) {
        if (!child.plan.create && by_name_.contains(key.parent)) visit(key, child, *by_name_.at(key.parent));
      }
    }
  }

  /// When a value that others refer to changes, no order of the tables keeps their keys whole.
  void JoinGroupsIfEntangled() {
    bool entangled = false;
    ForEachReference([&](const ForeignKey& key, const Target& /*child*/, const Target& parent) {
      entangled = entangled || parent.changes.Changes(key.parent_columns);
    });
    if (!entangled) return;
    plan::TableGroup all{.circular = true};
    for (const plan::TableGroup& group : groups_)
      all.members.insert(all.members.end(), group.members.begin(), group.members.end());
    groups_ = {all};
  }

  void FindLateDeletes() {
    for (std::size_t before = 1; before != late_.size();) {
      before = late_.size();
      ForEachReference([&](const ForeignKey& key, const Target& child, const Target& parent) {
        if (child.changes.Changes(key.columns) || IsLate(child)) late_.insert(&parent);
      });
      if (late_.empty()) break;
    }
  }

  bool IsLate(const Target& table) const { return late_.contains(&table) && !table.changes.deletes().empty(); }

  void AddGrownTypes(const Target& table, std::vector<Prerequisite>& types) const {
    if (table.changes.empty() || table.plan.spec->schema_changes != SchemaChanges::kAdd) return;
    for (std::size_t i = 0; i < table.plan.masks.size(); ++i) {
      for (const Prerequisite& type : table.plan.source.columns[i].prerequisites) {
        const auto is_older = [&](const Prerequisite& there) { return there.name == type.name && there != type; };
        if (type.growth.empty() || std::ranges::none_of(table.plan.dest.columns[i].prerequisites, is_older)) continue;
        types.push_back(type);
      }
    }
  }

  void Begin() {
    WriteRequest request{written_};
    for (const Target& table : tables_) {
      AddGrownTypes(table, request.types);
      if (table.plan.spec->triggers == Triggers::kSkip && table.plan.dest.table.has_triggers && !table.changes.empty())
        request.without_triggers.push_back(table.plan.dest.table.name);
    }
    dest_.Labelled([&] {
      writer_ = dest_.main().BeginWrite(request);
      for (const Table& now : dest_.main().catalog().DescribeTables(written_)) {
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
    return std::ranges::any_of(tables_, [](const Target& table) { return !table.plan.added.empty(); });
  }

  void AddColumns() {
    for (const Target& table : tables_) {
      const TablePlan& plan = table.plan;
      if (plan.added.empty()) continue;
      for (const std::string& notice : plan.notices) notify_(notice);
      for (const std::size_t position : plan.added) {
        dest_.Labelled([&] { writer_->AddColumn(plan.dest.table.name, plan.dest.columns[position]); });
        notify_(fmt::format("{}: added the column {}", plan.label, plan.dest.columns[position].name));
      }
    }
  }

  void CheckIdentity() const {
    if (IdentifyWritten(tables_) == identity_) return;
    throw Error(ErrorKind::kTransient, "a table or a schema of the destination was replaced during the run",
                "Nothing was changed. Run again when that is over.");
  }

  void VacateRows(const Target& table, Placeholder placeholder, CascadeGuard& cascades) const {
    const std::vector<std::size_t> columns = ColumnsToVacate(table, IsLate(table), placeholder);
    Labelled(table.plan.label, [&] {
      const auto vacate = [&](const Spool& keys, std::uint64_t first) {
        cascades.CheckPlaceholders(table, columns, keys);
        dest_.Labelled([&] { Vacate(*writer_, table, columns, keys, first, placeholder); });
      };
      vacate(table.changes.KeysFreeingUniqueValues(), 0);
      if (IsLate(table)) vacate(table.changes.deletes(), table.changes.KeysFreeingUniqueValues().size());
    });
  }

  void Write() {
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, false);
    for (const plan::TableGroup& group : groups_) WriteGroup(group, {Action::kUpdate, Action::kInsert}, false);
    for (auto group = groups_.rbegin(); group != groups_.rend(); ++group) WriteGroup(*group, {Action::kDelete}, true);
  }

  void WriteGroup(const plan::TableGroup& group, const std::vector<Action>& actions, bool late) {
    std::vector<Change> changes;
    std::deque<WritableRows> narrowed;
    std::deque<Scope> filtered;
    for (const std::size_t member : group.members) {
      const Target& table = tables_[member];
      for (const Action action : actions) {
        const Spool& rows = RowsOf(table, action);
        if (rows.empty() || (action == Action::kDelete && IsLate(table) != late)) continue;
        const auto add = [&](const Scope& scope, const Spool& written) {
          changes.push_back(
              {action, &scope, written.size(), [&written] { return written.Read(); }, RowsInScope(table)});
        };
        if (action != Action::kDelete &&
            std::ranges::any_of(table.plan.dest.columns, std::mem_fn(&Column::generated))) {
          const WritableRows& writable = narrowed.emplace_back(table, action, space_);
          if (!writable.rows.empty()) add(writable.scope, writable.rows);
        } else if (const std::string& filter = table.changes.hints().delete_filter;
                   action == Action::kDelete && !filter.empty()) {
          filtered.emplace_back(table.plan.dest).filter = AllOf({table.plan.dest.filter, filter});
          add(filtered.back(), rows);
        } else {
          add(table.plan.dest, rows);
        }
      }
    }
    if (group.circular && !changes.empty()) return WriteTogether(changes, true);
    for (const Change& change : changes) WriteTogether({&change, 1}, false);
  }

  void WriteTogether(std::span<const Change> changes, bool circular) {
    try {
      dest_.Labelled([&] { writer_->Apply(changes, circular); });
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
    const Target& table = *by_name_.at(change.scope->table.name);
    if (error.kind() == ErrorKind::kDuplicate && change.action == Action::kInsert &&
        dest_.database().traits().survives_errors) {
      if (const auto merged = FindMergedKeys(table)) {
        error = Error(ErrorKind::kData, *merged,
                      "Nothing was changed. Give the key's columns a collation that compares bytes.");
      }
    }
    const auto has_triggers = [](const Target& other) {
      return !other.changes.empty() && other.plan.dest.table.has_triggers;
    };
    const bool is_duplicate = error.kind() == ErrorKind::kDuplicate || error.cause().ends_with(": constraint failed");
    if (is_duplicate && error.advice().empty() && std::ranges::any_of(tables_, has_triggers)) {
      error = Error(error.kind(), error.cause(),
                    "Nothing was changed. If a trigger in the destination fills a synced table, drop the trigger or "
                    "exclude that table.")
                  .AtRow(error.row())
                  .Placed();
    }
    convert::NameRow(error, *RowsOf(table, change.action).Read(), table.plan.dest, dest_.dialect(), table.plan.masks);
  }

  /// The tables whose written rows a cascade may have reached afterwards, unseen by the guard that looked before.
  std::set<const Target*> WrittenBeforeCascades() const {
    std::set<const Target*> exposed;
    ForEachReference([&](const ForeignKey& key, const Target& child, const Target& parent) {
      if ((key.ActsOnDelete() && IsLate(parent)) || (key.ActsOnUpdate() && parent.changes.Changes(key.parent_columns)))
        exposed.insert(&child);
    });
    return exposed;
  }

  /// Reads back what may not be as it was written, and all of each table that `has_side_effects`.
  void Verify(const std::function<bool(const Target&)>& has_side_effects) {
    const std::set<const Target*> exposed = WrittenBeforeCascades();
    std::vector<const Target*> whole;
    for (const Target& table : tables_) {
      const TableName& name = table.plan.dest.table.name;
      // Nothing can reach a table that is still under its work name.
      const bool is_reached =
          has_side_effects(table) && !(table.plan.create && dest_.database().WorkName(name) != name);
      const bool is_written = !table.changes.inserts().empty() || !table.changes.updates().empty();
      const bool reads_back = is_written && (is_reached || MayAlterRows(table.plan) || exposed.contains(&table));
      if (reads_back && table.plan.key_size() > 0) Labelled(table.plan.label, [&] { VerifyWritten(table); });
      if (is_reached || (reads_back && table.plan.key_size() == 0)) whole.push_back(&table);

      if (is_reached) reached_.insert(name);
    }
    if (!std::ranges::all_of(whole, [](const Target* table) { return table->source_rows != nullptr; })) {
      Precautions needed;
      for (const Target* table : whole) needed.verified.insert(table->plan.dest.table.name);
      throw NeedsPrecautions({ErrorKind::kTransient, "a trigger or a cascade wrote to more tables than were expected"},
                             needed);
    }
    for (const Target* table : whole)
      Labelled(table->plan.label, [&] { VerifyAll(*table, table->verified, table->source_rows); });
  }

  std::span<const Target> tables_;
  std::vector<plan::TableGroup> groups_;
  SessionPool& dest_;
  const Notify& notify_;
  SpillSpace space_{std::size_t{1} << 20U};
  std::unique_ptr<ChangeWriter> writer_;
  TablesByName by_name_;
  std::vector<TableName> written_;
  std::string identity_;
  std::set<TableName> reached_;
  std::set<const Target*> late_;
  std::optional<Error> duplicate_;  ///< What the writes met before any row had a placeholder.
};

}  // namespace

std::vector<std::size_t> LaggingCounters(const TablePlan& plan) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < plan.masks.size() && !plan.create && plan.shard.index == 0; ++i) {
    const std::optional<std::int64_t>& theirs = plan.source.columns[i].counter;
    const Column& column = plan.dest.columns[i];
    // A table with a filter may be shared with other sources, and so may not follow any one of them.
    if (plan.masks[i] == nullptr && plan.dest.filter.empty() && theirs && column.counter && *column.counter < *theirs &&
        *theirs < column.type.max)
      positions.push_back(i);
  }
  return positions;
}

void CheckUpdatable(const Target& table) {
  for (const Column& column : table.plan.dest.columns) {
    if (!column.immutable || !table.changes.Changes({column.name})) continue;
    throw Error(ErrorKind::kData,
                fmt::format("values of {} differ, and the destination does not allow updating them", column.name),
                "Nothing was changed. Make it GENERATED BY DEFAULT, or list it in excludeColumns.");
  }
}

std::string IdentifyWritten(std::span<const Target> tables) {
  const std::vector<TableName> written = WrittenTables(tables);
  if (written.empty()) return {};
  SessionPool& dest = tables.front().dest;
  return dest.Labelled([&] { return dest.main().catalog().Identify(written); });
}

Applied Apply(std::span<const Target> tables, std::vector<plan::TableGroup> groups, std::string identity,
              const Notify& notify) {
  return Applier(tables, std::move(groups), std::move(identity), notify).Run();
}

}  // namespace dbsync::write
