#include "transfer/guards/history.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/guards/copies.h"
#include "transfer/model/stored_value.h"
#include "transfer/plan/masks.h"
#include "transfer/ports/queries.h"

namespace dbsync::inline model {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, schema, name)
}

namespace dbsync::guards {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableRecord, synced, omitted, created, masked, verified, mirrored,
                                                descendants, had_side_effects, renamed)

namespace {

/// For each of the source's tables that a pattern has matched, the destination's; none if `exclude` names it.
using Matched = std::map<TableName, TableName>;

/// Another login may see fewer tables and columns, so it must not start a new history.
std::string WithoutUser(Endpoint endpoint) {
  endpoint.user.clear();
  return endpoint.Display();
}

std::string HistoryKey(const Sides& sides, std::vector<std::string> facts) {
  facts.insert(facts.end(), {"history 1", WithoutUser(sides.source.endpoint()), WithoutUser(sides.dest.endpoint())});
  return Signature(Pack(facts));
}

/// Stands in for a history that the store has lost.
bool WasLoaded(const TablePlan& plan, SessionPool& dest) { return !plan.create && HasRows(dest, plan.dest); }

std::string FilterDigest(const TablePlan& plan) { return Signature(plan.spec->dest_where.value_or(plan.spec->where)); }

std::string LostTableAdvice(const std::string& label) {
  return fmt::format(
      "Nothing was changed. If it was renamed or dropped, do the same in the destination; if it is "
      "hidden, grant it. To keep the copy as it is, add {} to exclude.",
      label);
}

bool IsExcluded(const TablePlan& plan, const std::string& column) {
  return std::ranges::any_of(plan.spec->exclude_columns, [&](const std::string& name) {
    return Lower(name) == Lower(column) || Lower(plan.DestName(name)) == Lower(column);
  });
}

/// For a column of the destination: true if the source has none of that name, and the contract does not leave it out.
bool HasNoSource(const TablePlan& plan, const Column& column) {
  return !column.generated && !plan.FindByDestName(plan.source.table.columns, column.name) &&
         !plan.FindByDestName(plan.source.columns, column.name) && !IsExcluded(plan, column.name);
}

std::string LostColumnAdvice(const std::string& name) {
  return fmt::format(
      "Nothing was changed. If it was renamed or dropped, do the same in the destination; if it is "
      "hidden, grant it. To keep its values as they are, add {} to excludeColumns.",
      name);
}

bool IsDecided(const TablePlan& plan, const Column& column) {
  return plan.spec->mask.contains(column.name) || !column.sql.empty() || !plan.spec->columns.empty();
}

void CheckLostTables(const std::string& pattern, const Matched& before, const std::set<TableName>& written,
                     const std::vector<TablePlan>& plans, const Contract& contract, const plan::Side& source,
                     const plan::Side& dest) {
  const std::set<TableName> present = dest.names.Tables();
  for (const auto& [from, to] : before) {
    if (written.contains(to) || !present.contains(to) || IsExcluded(contract, from, source.names)) continue;
    const std::string label = plan::Label(from, source.names);
    const auto moved = std::ranges::find(plans, from, [](const TablePlan& plan) { return plan.source.table.name; });
    if (moved != plans.end()) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} was synced to {}, which would go stale beside {}", label, plan::Label(to, dest.names),
                              moved->dest_label),
                  "Nothing was changed. Rename or move it in the destination, or drop it.");
    }
    if (source.names.Tables().contains(from)) {
      throw Error(ErrorKind::kData,
                  fmt::format("{} was synced by the pattern {}, and has become a partition, a view or unreadable",
                              label, pattern),
                  "Nothing was changed. Drop or rename its copy in the destination, or give it an entry in tables.");
    }
    throw Error(ErrorKind::kData,
                fmt::format("{} was synced by the pattern {}, and the source no longer shows it", label, pattern),
                LostTableAdvice(label));
  }
}

/// Does `table` of the destination hold the rows that `plan` would load?
bool IsCopyOf(const TablePlan& plan, const Table& table, const Sides& sides) {
  Scope original{.table = plan.source.table, .alias = plan.source.alias};
  Scope copy{.table = table, .alias = table.name.name};
  // Backwards, so that a row ends in its key, which is never NULL.
  for (std::size_t i = plan.masks.size(); i-- > 0;) {
    const auto there = FindColumn(table.columns, plan.dest.columns[i].name);
    if (!there) return false;
    if (plan.masks[i] != nullptr) continue;
    original.columns.push_back(plan.source.columns[i]);
    copy.columns.push_back(table.columns[*there]);
  }
  return !copy.columns.empty() && FindOverlap(original, copy, sides).IsMostly();
}

/// With no record of what the pattern used to match, looks at the tables that it matches in the destination alone.
void CheckUnrecordedTables(const std::string& pattern, const std::vector<const TablePlan*>& matched,
                           const std::set<TableName>& written, const Contract& contract, plan::Side& source,
                           plan::Side& dest, const Notify& notify) {
  std::set<std::string> schemas;
  for (const TablePlan* plan : matched) schemas.insert(plan->dest.table.name.schema);
  std::vector<TableName> unsynced;
  for (const Listing::Entry& entry : dest.names.listing.tables) {
    const TableName& name = entry.name;
    const auto has_name = [&](const Listing::Entry& other) { return other.name.name == name.name; };
    if (entry.ordinary && !written.contains(name) && schemas.contains(name.schema) &&
        !name.name.starts_with(kWorkPrefix) && plan::Matches(pattern, name, dest.names) &&
        !IsExcluded(contract, name, dest.names) && std::ranges::none_of(source.names.listing.tables, has_name))
      unsynced.push_back(name);
  }
  if (unsynced.empty()) return;
  const bool creates = std::ranges::any_of(matched, [](const TablePlan* plan) { return plan->create; });
  for (const Table& table : creates ? dest.Describe(unsynced) : std::vector<Table>()) {
    for (const TablePlan* plan : matched) {
      if (!plan->create || !IsCopyOf(*plan, table, plan::SidesOf(source, dest))) continue;
      const std::string label = plan::Label(table.name, dest.names);
      throw Error(
          ErrorKind::kData,
          fmt::format("{} holds the rows of the source's {}, which looks like its new name", label, plan->label),
          LostTableAdvice(label));
    }
  }
  notify(fmt::format("the source does not show {}, which the destination keeps as its own",
                     Join(unsynced, ", ", [&](const TableName& name) { return plan::Label(name, dest.names); })));
}

void CheckNewTables(const std::vector<const TablePlan*>& matched, const std::optional<Matched>& before,
                    SessionPool& dest, std::string_view why) {
  const auto is_new = [&](const TablePlan* plan) {
    const bool is_decided = plan->is_named || std::ranges::all_of(plan->source.columns, [&](const Column& column) {
                              return plan->spec->mask.contains(column.name);
                            });
    return !is_decided && (before ? !before->contains(plan->source.table.name) : plan->create);
  };
  const auto found = std::ranges::find_if(matched, is_new);
  if (found == matched.end()) return;
  if (!before && std::ranges::none_of(matched, [&](const TablePlan* plan) { return WasLoaded(*plan, dest); })) return;
  throw Error(ErrorKind::kData, fmt::format("{} is a new table, and {}", (*found)->label, why),
              "Nothing was changed. Give it an entry in tables, with the masks that it needs, or add it to exclude.");
}

}  // namespace

TableHistory::TableHistory(const TableSides& table, StateCache& cache)
    : plan_(table.plan),
      table_(table),
      cache_(cache),
      shard_(fmt::format("{}/{}", plan_.shard.index, plan_.shard.count)),
      key_(HistoryKey(table, {plan_.source.table.name.schema, plan_.source.table.name.name, plan_.source.table.query,
                              plan_.dest.table.name.schema, plan_.dest.table.name.name})),
      stored_(Unpack<TableRecord>(cache.Load(key_))),
      record_(stored_.value_or(TableRecord())) {}

bool TableHistory::HasMirrored() const {
  return record_.mirrored.contains(Signature("")) || record_.mirrored.contains(FilterDigest(plan_));
}

void TableHistory::Check(const Listing& source, bool has_masks, const Notify& notify) const {
  IsKnown() ? CheckLostColumns(source, notify) : CheckUnrecordedColumns(notify);
  CheckLostDescendants();
  CheckRenamedColumns(notify);
  CheckNewColumns(has_masks);
  CheckUnsyncedMasks();
}

void TableHistory::CheckUnrecordedColumns(const Notify& notify) const {
  if (plan_.create || !plan_.spec->columns.empty()) return;
  std::vector<Column> unsynced = plan_.dest.table.columns;
  std::erase_if(unsynced, [&](const Column& column) { return !HasNoSource(plan_, column); });
  if (unsynced.empty()) return;
  for (const Column& old : unsynced) {
    for (const std::size_t position : plan_.added) {
      const Column& added = plan_.source.columns[position];
      if (position < plan_.key_size() ||
          !FindOverlap(KeyAnd(added, plan_.source), KeyAnd(old, plan_.dest), table_).IsMostly())
        continue;
      throw Error(ErrorKind::kData,
                  fmt::format("the column {} holds the values of the source's {}, which looks like its new name",
                              old.name, added.name),
                  LostColumnAdvice(old.name));
    }
  }
  notify(fmt::format("{}: the source does not show {}, which the destination keeps as its own", plan_.label,
                     Join(unsynced, ", ", [](const Column& column) { return column.name; })));
}

const Column* TableHistory::FormerCopy(const std::string& name) const {
  const auto position =
      FindColumn(plan_.dest.table.columns, record_.renamed.contains(name) ? record_.renamed.at(name) : name);
  return position ? &plan_.dest.table.columns[*position] : nullptr;
}

// Another contract may fill a second column from the same one, so a column that is there already gets a notice.
void TableHistory::CheckRenamedColumns(const Notify& notify) const {
  for (std::size_t position = 0; position < plan_.masks.size(); ++position) {
    const std::string& name = plan_.source.columns[position].name;
    const Column* former = record_.synced.contains(name) ? FormerCopy(name) : nullptr;
    const std::string& wanted = plan_.dest.columns[position].name;
    if (former == nullptr || former->name == wanted || plan_.dest.Position(former->name)) continue;
    if (!Contains(plan_.added, position)) {
      notify(fmt::format("{}: {} goes to {} now, and the column {} stays as it is", plan_.label, name, wanted,
                         former->name));
      continue;
    }
    throw Error(
        ErrorKind::kData,
        fmt::format("{} was synced to the column {}, which would go stale beside {}", name, former->name, wanted),
        fmt::format("Nothing was changed. Rename {} to {} in the destination, or drop it.", former->name, wanted));
  }
}

void TableHistory::CheckLostDescendants() const {
  for (const TableName& child : plan_.descendants.unmatched) {
    if (!record_.descendants.contains(child)) continue;
    throw Error(ErrorKind::kData,
                fmt::format("the rows of {} were synced, and the source no longer shows it", child.name),
                LostTableAdvice(child.name));
  }
}

void TableHistory::CheckUnsyncedMasks() const {
  SessionPool& dest = table_.dest;
  for (const std::string& name : IsKnown() ? record_.synced : Masked()) {
    const Column* there = FormerCopy(name);
    if (there == nullptr || there->generated || !plan::IsMasked(*plan_.spec, name) || record_.masked.contains(name) ||
        plan_.dest.Position(there->name))
      continue;
    const Scope column{.table = plan_.dest.table, .alias = plan_.dest.alias, .columns = {*there}};
    // Without a record, only the source's own values prove that the column was a copy.
    const bool has_them = IsKnown()
                              ? HasRows(dest, column, dest.dialect().Sql(*there) + " is not null")
                              : FindOverlap(KeyAnd(plan_.source.columns[*plan_.source.Position(name)], plan_.source),
                                            KeyAnd(*there, plan_.dest), table_)
                                        .shared > 0;
    if (!has_them) continue;
    throw Error(ErrorKind::kData,
                fmt::format("{} has a mask but is not synced to {}, so the destination would keep its unmasked values",
                            name, there->name),
                "Nothing was changed. Sync it, or drop it there or set it to NULL.");
  }
}

bool TableHistory::IsNew(const Column& column) const {
  return !record_.synced.contains(column.name) && !record_.omitted.contains(column.name);
}

void TableHistory::CheckLostColumns(const Listing& source, const Notify& notify) const {
  if (plan_.create || !plan_.spec->columns.empty()) return;
  const bool may_live_on =
      source.incomplete.contains(plan_.source.table.name.schema) ||
      std::ranges::any_of(plan_.source.table.columns, [&](const Column& column) { return IsNew(column); });
  for (const std::string& name : record_.synced) {
    const Column* there = FormerCopy(name);
    if (there == nullptr || FindColumn(plan_.source.table.columns, name) || !HasNoSource(plan_, *there)) continue;
    // A column that the destination brought itself is its own again, if the source's was neither renamed nor hidden.
    if (!may_live_on && !record_.created.contains(name)) {
      notify(fmt::format("{}: the source has dropped {}, which the destination keeps as its own", plan_.label, name));
      continue;
    }
    throw Error(ErrorKind::kData, fmt::format("the column {} was synced, and the source no longer shows it", name),
                LostColumnAdvice(name));
  }
}

void TableHistory::CheckNewColumns(bool has_masks) const {
  // A column that was left out may be back under another name.
  const bool has_lost_one = std::ranges::any_of(record_.omitted, [&](const std::string& name) {
    return IsExcluded(plan_, name) && !FindColumn(plan_.source.table.columns, name);
  });
  if (!has_masks && !has_lost_one) return;
  std::vector<std::string> undecided;
  for (std::size_t i = 0; i < plan_.source.columns.size(); ++i) {
    const Column& column = plan_.source.columns[i];
    const bool is_new = IsKnown() ? IsNew(column) : Contains(plan_.added, i);
    if (is_new && !IsDecided(plan_, column)) undecided.push_back(column.name);
  }
  if (undecided.empty() || !(IsKnown() || WasLoaded(plan_, table_.dest))) return;
  throw Error(
      ErrorKind::kData,
      fmt::format(
          "the source has the new column{} {}, and {}", undecided.size() == 1 ? "" : "s", Join(undecided, ", "),
          has_lost_one ? "has lost one that the contract left out" : "the contract has masks but no rule for that"),
      fmt::format("Nothing was changed. Mask it, add it to excludeColumns, or copy it as it is: mask: {{{}: keep}}",
                  undecided.front()));
}

std::set<std::string> TableHistory::Masked() const {
  std::set<std::string> names;
  for (std::size_t i = 0; i < plan_.masks.size(); ++i) {
    if (plan_.masks[i] != nullptr) names.insert(plan_.source.columns[i].name);
  }
  return names;
}

bool TableHistory::MasksAreInPlace() const {
  const std::set<std::string> masked = Masked();
  return masked.empty() || plan_.create ||
         (record_.verified.contains(shard_) &&
          std::includes(record_.masked.begin(), record_.masked.end(), masked.begin(), masked.end()));
}

bool TableHistory::WasCopiedInTheClear(const std::string& column) const {
  return record_.synced.contains(column) && !record_.masked.contains(column);
}

void TableHistory::Remember(std::optional<bool> had_side_effects) const {
  TableRecord next{.masked = Masked(),
                   .mirrored = record_.mirrored,
                   .descendants = plan_.descendants.in_scope,
                   .had_side_effects = had_side_effects.value_or(record_.had_side_effects)};
  if ((plan_.create || plan_.deletes) && !HasMirrored()) {
    constexpr std::size_t kMostFilters = 100;  // One with a variable in it may be new in every run.
    if (next.mirrored.size() == kMostFilters) next.mirrored.clear();
    next.mirrored.insert(plan_.create ? Signature("") : FilterDigest(plan_));
  }
  for (const Column& column : plan_.source.table.columns) {
    const auto position = plan_.source.Position(column.name);
    // Another contract may be syncing the columns that this one leaves out.
    const bool is_synced = position || (!plan_.create && record_.synced.contains(column.name));
    (is_synced ? next.synced : next.omitted).insert(column.name);
    if (position && Lower(plan_.dest.columns[*position].name) != Lower(column.name))
      next.renamed[column.name] = plan_.dest.columns[*position].name;
    if (!position && record_.renamed.contains(column.name)) next.renamed[column.name] = record_.renamed.at(column.name);
    if (!position && record_.masked.contains(column.name)) next.masked.insert(column.name);
    const bool is_made_now = position && (plan_.create || Contains(plan_.added, *position));
    if (is_made_now || record_.created.contains(column.name)) next.created.insert(column.name);
  }
  if (next.masked == record_.masked) next.verified = record_.verified;
  if (!next.masked.empty()) next.verified.insert(shard_);
  if (next != stored_) cache_.Stage(key_, Pack(next));
}

void CheckPatterns(const std::vector<TablePlan>& plans, const Contract& contract, plan::Side& source, plan::Side& dest,
                   StateCache& cache, const Notify& notify) {
  const std::set<TableName> listed = source.names.Tables();

  std::set<TableName> written;
  for (const TablePlan& plan : plans) written.insert(plan.dest.table.name);
  for (const TableSpec& entry : contract.tables) {
    if (!plan::IsPattern(entry.table)) continue;
    const std::string key = HistoryKey(plan::SidesOf(source, dest), {entry.table});
    const std::optional<Matched> before = Unpack<Matched>(cache.Load(key));
    if (before) CheckLostTables(entry.table, *before, written, plans, contract, source, dest);
    Matched now;
    std::vector<const TablePlan*> matched;
    for (const TablePlan& plan : plans) {
      if (!plan.spec->query.empty() || !plan::Matches(entry.table, plan.source.table.name, source.names)) continue;
      now.emplace(plan.source.table.name, plan.dest.table.name);
      matched.push_back(&plan);
    }
    if (!before) CheckUnrecordedTables(entry.table, matched, written, contract, source, dest, notify);
    const Matched known = before.value_or(Matched());
    // A table that was left out may be back under another name.
    if (std::ranges::any_of(known,
                            [&](const auto& pair) { return pair.second.name.empty() && !listed.contains(pair.first); }))
      CheckNewTables(matched, before, *dest.pool, "the source has lost one that the contract excludes");
    if (plan::HasMasks(contract))
      CheckNewTables(matched, before, *dest.pool, "the contract has masks but no rule for it");
    // Another contract may be syncing the tables that this one excludes.
    for (const auto& pair : known) {
      if (listed.contains(pair.first) && !pair.second.name.empty()) now.insert(pair);
    }
    for (const TableName& table : listed) {
      const auto names_it = [&](const std::string& name) {
        return !plan::IsPattern(name) && plan::Matches(name, table, source.names);
      };
      if (std::ranges::any_of(contract.exclude, names_it)) now.emplace(table, TableName());
    }
    if (now != before) cache.Stage(key, Pack(now));
  }
}

}  // namespace dbsync::guards
