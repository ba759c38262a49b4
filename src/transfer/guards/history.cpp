#include "transfer/guards/history.h"

#include <fmt/format.h>

#include "transfer/guards/stored_value.h"
#include "transfer/plan/masks.h"
#include "transfer/support/strings.h"
#include "transfer/values/digest.h"

namespace dbsync {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, schema, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableRecord, synced, omitted, created, masked, verified, mirrored, descendants,
                                   had_side_effects)

namespace {

/// For each of the source's tables that a pattern has matched, the destination's; none if `exclude` names it.
using Matched = std::map<TableName, TableName>;

/// Another login may see fewer tables and columns, so it must not start a new history.
std::string WithoutUser(Endpoint endpoint) {
  endpoint.user.clear();
  return endpoint.Display();
}

std::string HistoryKey(const Contract& contract, std::vector<std::string> facts) {
  facts.insert(facts.end(), {"history 1", WithoutUser(contract.source), WithoutUser(contract.dest)});
  return Signature(Pack(facts));
}

template <typename Value>
std::optional<Value> Recall(const SyncOptions& options, const std::string& key) {
  return options.memory == nullptr ? std::nullopt : Unpack<Value>(options.memory->Load(key));
}

/// Stands in for a history that the store has lost.
bool WasLoaded(const TablePlan& plan, SessionPool& dest) { return !plan.create && dest.HasRows(plan.dest); }

std::string FilterDigest(const TablePlan& plan) { return Signature(plan.spec->dest_where.value_or(plan.spec->where)); }

std::string LostTableAdvice(const std::string& label) {
  return fmt::format(
      "Nothing was changed. If it was renamed or dropped, do the same in the destination; if it is "
      "hidden, grant it. To keep the copy as it is, add {} to exclude.",
      label);
}

bool IsExcluded(const TablePlan& plan, const std::string& column) {
  return Any(plan.spec->exclude_columns, [&](const std::string& name) { return Lower(name) == Lower(column); });
}

bool IsDecided(const TablePlan& plan, const Column& column) {
  return plan.spec->mask.contains(column.name) || !column.sql.empty() || !plan.spec->columns.empty();
}

void CheckLostTables(const std::string& pattern, const Matched& before, const std::set<TableName>& written,
                     const Contract& contract, const Side& source, const Side& dest) {
  const std::set<TableName> present = dest.names.Tables();
  for (const auto& [from, to] : before) {
    if (written.contains(to) || !present.contains(to) || IsExcluded(contract, from, source.names)) continue;
    const std::string label = Label(from, source.names);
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

void CheckNewTables(const std::vector<const TablePlan*>& matched, const std::optional<Matched>& before,
                    SessionPool& dest, std::string_view why) {
  const auto is_new = [&](const TablePlan* plan) {
    const bool is_decided = plan->is_named || All(plan->source.columns, [&](const Column& column) {
                              return plan->spec->mask.contains(column.name);
                            });
    return !is_decided && (before ? !before->contains(plan->source.table.name) : plan->create);
  };
  const auto found = std::find_if(matched.begin(), matched.end(), is_new);
  if (found == matched.end()) return;
  if (!before && !Any(matched, [&](const TablePlan* plan) { return WasLoaded(*plan, dest); })) return;
  throw Error(ErrorKind::kData, fmt::format("{} is a new table, and {}", (*found)->label, why),
              "Nothing was changed. Give it an entry in tables, with the masks that it needs, or add it to exclude.");
}

}  // namespace

TableHistory::TableHistory(const TablePlan& plan, const Contract& contract, const SyncOptions& options)
    : plan_(plan),
      contract_(contract),
      shard_(fmt::format("{}/{}", options.shard.index, options.shard.count)),
      key_(HistoryKey(contract, {plan.source.table.name.schema, plan.source.table.name.name, plan.source.table.query,
                                 plan.dest.table.name.schema, plan.dest.table.name.name})),
      stored_(Recall<TableRecord>(options, key_)),
      record_(stored_.value_or(TableRecord())) {}

bool TableHistory::HasMirrored() const {
  return record_.mirrored.contains(Signature("")) || record_.mirrored.contains(FilterDigest(plan_));
}

void TableHistory::NoteMirrored() {
  constexpr std::size_t kMostFilters = 100;  // One with a variable in it may be new in every run.
  if (HasMirrored()) return;
  if (record_.mirrored.size() == kMostFilters) record_.mirrored.clear();
  record_.mirrored.insert(plan_.create ? Signature("") : FilterDigest(plan_));
}

void TableHistory::Check(const Listing& source, SessionPool& dest, const Notify& notify) const {
  CheckLostColumns(source, notify);
  CheckLostDescendants();
  CheckNewColumns(dest);
  CheckUnsyncedMasks(dest);
}

void TableHistory::CheckLostDescendants() const {
  for (const TableName& child : plan_.descendants.unmatched) {
    if (!record_.descendants.contains(child)) continue;
    throw Error(ErrorKind::kData,
                fmt::format("the rows of {} were synced, and the source no longer shows it", child.name),
                LostTableAdvice(child.name));
  }
}

void TableHistory::CheckUnsyncedMasks(SessionPool& dest) const {
  for (const std::string& name : record_.synced) {
    const auto there = FindColumn(plan_.dest.table.columns, name);
    if (!there || plan_.dest.table.columns[*there].generated || !IsMasked(*plan_.spec, name) ||
        record_.masked.contains(name) || plan_.source.Position(name))
      continue;
    const Scope column{
        .table = plan_.dest.table, .alias = plan_.dest.alias, .columns = {plan_.dest.table.columns[*there]}};
    if (!dest.HasRows(column, dest.dialect().Sql(column.columns.front()) + " is not null")) continue;
    throw Error(ErrorKind::kData,
                name + " has a mask but is not synced, so the destination would keep its clear values",
                "Nothing was changed. Sync it, or drop it there or set it to NULL.");
  }
}

bool TableHistory::IsNew(const Column& column) const {
  return !record_.synced.contains(column.name) && !record_.omitted.contains(column.name);
}

void TableHistory::CheckLostColumns(const Listing& source, const Notify& notify) const {
  if (plan_.create || !plan_.spec->columns.empty()) return;
  const bool may_live_on = source.incomplete.contains(plan_.source.table.name.schema) ||
                           Any(plan_.source.table.columns, [&](const Column& column) { return IsNew(column); });
  for (const std::string& name : record_.synced) {
    const auto there = FindColumn(plan_.dest.table.columns, name);
    if (!there || plan_.dest.table.columns[*there].generated || FindColumn(plan_.source.table.columns, name) ||
        FindColumn(plan_.source.columns, name) || IsExcluded(plan_, name))
      continue;
    // A column that the destination brought itself is its own again, if the source's was neither renamed nor hidden.
    if (!may_live_on && !record_.created.contains(name)) {
      notify(fmt::format("{}: the source has dropped {}, which the destination keeps as its own", plan_.label, name));
      continue;
    }
    throw Error(
        ErrorKind::kData, fmt::format("the column {} was synced, and the source no longer shows it", name),
        fmt::format("Nothing was changed. If it was renamed or dropped, do the same in the destination; if it is "
                    "hidden, grant it. To keep its values as they are, add {} to excludeColumns.",
                    name));
  }
}

void TableHistory::CheckNewColumns(SessionPool& dest) const {
  // A column that was left out may be back under another name.
  const bool has_lost_one = Any(record_.omitted, [&](const std::string& name) {
    return IsExcluded(plan_, name) && !FindColumn(plan_.source.table.columns, name);
  });
  if (!HasMasks(contract_) && !has_lost_one) return;
  std::vector<std::string> undecided;
  for (std::size_t i = 0; i < plan_.source.columns.size(); ++i) {
    const Column& column = plan_.source.columns[i];
    const bool is_new = IsKnown() ? IsNew(column) : Contains(plan_.added, i);
    if (is_new && !IsDecided(plan_, column)) undecided.push_back(column.name);
  }
  if (undecided.empty() || !(IsKnown() || WasLoaded(plan_, dest))) return;
  throw Error(
      ErrorKind::kData,
      fmt::format("the source has the new column{} {}, and {}", undecided.size() == 1 ? "" : "s", Join(undecided, ", "),
                  has_lost_one ? "has lost one that the contract left out"
                               : "the contract has masks but does not decide on that"),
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

void TableHistory::Remember(MemoryEntries& entries) const {
  TableRecord next{.masked = Masked(),
                   .mirrored = record_.mirrored,
                   .descendants = plan_.descendants.in_scope,
                   .had_side_effects = record_.had_side_effects};
  for (const Column& column : plan_.source.table.columns) {
    const auto position = plan_.source.Position(column.name);
    // Another contract may be syncing the columns that this one leaves out.
    const bool is_synced = position || (!plan_.create && record_.synced.contains(column.name));
    (is_synced ? next.synced : next.omitted).insert(column.name);
    if (!position && record_.masked.contains(column.name)) next.masked.insert(column.name);
    const bool is_made_now = position && (plan_.create || Contains(plan_.added, *position));
    if (is_made_now || record_.created.contains(column.name)) next.created.insert(column.name);
  }
  if (next.masked == record_.masked) next.verified = record_.verified;
  if (!next.masked.empty()) next.verified.insert(shard_);
  if (next != stored_) entries.emplace_back(key_, Pack(next));
}

MemoryEntries CheckPatterns(const std::vector<TablePlan>& plans, const Contract& contract, const SyncOptions& options,
                            const Side& source, Side& dest) {
  MemoryEntries entries;
  std::set<TableName> written;
  for (const TablePlan& plan : plans) written.insert(plan.dest.table.name);
  for (const TableSpec& entry : contract.tables) {
    if (!IsPattern(entry.table)) continue;
    const std::string key = HistoryKey(contract, {entry.table});
    const std::optional<Matched> before = Recall<Matched>(options, key);
    if (before) CheckLostTables(entry.table, *before, written, contract, source, dest);
    Matched now;
    std::vector<const TablePlan*> matched;
    for (const TablePlan& plan : plans) {
      if (!plan.spec->query.empty() || !Matches(entry.table, plan.source.table.name, source.names)) continue;
      now.emplace(plan.source.table.name, plan.dest.table.name);
      matched.push_back(&plan);
    }
    const std::set<TableName> listed = source.names.Tables();
    const Matched known = before.value_or(Matched());
    // A table that was left out may be back under another name.
    if (Any(known, [&](const auto& pair) { return pair.second.name.empty() && !listed.contains(pair.first); }))
      CheckNewTables(matched, before, *dest.pool, "the source has lost one that the contract excludes");
    if (HasMasks(contract))
      CheckNewTables(matched, before, *dest.pool, "the contract has masks but does not decide on it");
    // Another contract may be syncing the tables that this one excludes.
    for (const auto& pair : known) {
      if (listed.contains(pair.first) && !pair.second.name.empty()) now.insert(pair);
    }
    for (const TableName& table : listed) {
      const auto names_it = [&](const std::string& name) {
        return !IsPattern(name) && Matches(name, table, source.names);
      };
      if (Any(contract.exclude, names_it)) now.emplace(table, TableName());
    }
    if (now != before) entries.emplace_back(key, Pack(now));
  }
  return entries;
}

}  // namespace dbsync
