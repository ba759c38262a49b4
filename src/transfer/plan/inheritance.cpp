#include "transfer/plan/inheritance.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"

namespace dbsync::plan {
namespace {

using PairsByName = std::map<TableName, const DescribedPair*>;

/// Narrows the table to its own rows and those of the descendants that `is_kept`. Returns the condition that it takes.
template <typename Test>
std::string Narrow(Table& table, const Dialect& dialect, const Test& is_kept) {
  std::vector<TableName> left_out = table.descendants;
  std::erase_if(left_out, is_kept);
  if (table.descendants.empty()) return {};
  table.only = left_out.size() == table.descendants.size();
  // An index says nothing of the rows of a descendant.
  for (Index& index : table.indexes) index.unique = index.unique && table.only;
  return table.only || left_out.empty() ? "" : dialect.NotStoredIn(left_out);
}

/// The pair whose table on that `side` has `table` as a partition, if there is one.
const DescribedPair* PartitionedParent(const Table& table, const PairsByName& pairs, Table DescribedPair::*side) {
  for (const TableName& ancestor : table.ancestors) {
    const auto found = pairs.find(ancestor);
    if (found != pairs.end() && !Contains((found->second->*side).descendants, table.name)) return found->second;
  }
  return nullptr;
}

[[noreturn]] void RefusePartition(const std::string& partition, const std::string& parent, const char* advice) {
  throw Error(ErrorKind::kData,
              fmt::format("{} is a partition of {}, which is synced with all its rows", partition, parent), advice);
}

PairsByName ByName(const std::vector<DescribedPair>& pairs, Table DescribedPair::*side) {
  PairsByName by_name;
  for (const DescribedPair& pair : pairs) by_name[(pair.*side).name] = &pair;
  return by_name;
}

}  // namespace

void SeparateDescendants(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                         const Dialect& source, const Dialect& dest) {
  const PairsByName sources = ByName(pairs, &DescribedPair::source);
  const PairsByName dests = ByName(pairs, &DescribedPair::dest);
  for (DescribedPair& pair : pairs) {
    std::set<TableName> elsewhere;
    for (const TableName& child : pair.source.descendants) {
      if (sources.contains(child) || IsExcluded(contract, child, source_names)) elsewhere.insert(child);
      if (!sources.contains(child)) continue;
      const std::vector<TableName>& theirs = sources.at(child)->source.descendants;
      elsewhere.insert(theirs.begin(), theirs.end());
    }
    std::set<std::string> brought;
    for (const TableName& child : pair.source.descendants) {
      if (!elsewhere.contains(child)) brought.insert(child.name);
    }
    pair.source_rows = Narrow(pair.source, source, [&](const TableName& child) { return !elsewhere.contains(child); });
    for (const TableName& child : pair.dest.descendants) {
      if (dests.contains(child) || IsExcluded(contract, child, source_names)) continue;
      const bool is_whole = pair.pairing.spec.dest_where == "";
      (is_whole || brought.contains(child.name) ? pair.descendants.in_scope : pair.descendants.unmatched).insert(child);
    }
    pair.dest_rows =
        Narrow(pair.dest, dest, [&](const TableName& child) { return pair.descendants.in_scope.contains(child); });
  }
}

void AddKeysOfDescendants(std::vector<DescribedPair>& pairs, const DescribeTables& describe_dest) {
  for (DescribedPair& pair : pairs) {
    const std::set<TableName>& names = pair.descendants.in_scope;
    if (names.empty()) continue;
    for (const Table& child : describe_dest({names.begin(), names.end()})) {
      pair.dest.foreign_keys.insert(pair.dest.foreign_keys.end(), child.foreign_keys.begin(), child.foreign_keys.end());
      pair.dest.referrers.insert(pair.dest.referrers.end(), child.referrers.begin(), child.referrers.end());
    }
  }
}

void CheckSyncedPartitions(const std::vector<DescribedPair>& pairs) {
  const PairsByName sources = ByName(pairs, &DescribedPair::source);
  const PairsByName dests = ByName(pairs, &DescribedPair::dest);
  for (const DescribedPair& pair : pairs) {
    if (const DescribedPair* parent = PartitionedParent(pair.dest, dests, &DescribedPair::dest))
      RefusePartition(pair.pairing.dest_label, parent->pairing.dest_label,
                      "Detach it in the destination, or sync only one of them.");
    const DescribedPair* parent = PartitionedParent(pair.source, sources, &DescribedPair::source);
    const TableSpec& entry = *pair.pairing.entries.front();
    if (parent != nullptr && !(entry.own_masks.empty() && entry.own_excludes.empty()))
      RefusePartition(pair.pairing.label, parent->pairing.label, "Move its mask and excludeColumns to that table.");
  }
}

void CheckExcludedPartitions(const std::vector<DescribedPair>& pairs, Table DescribedPair::*side,
                             const Contract& contract, const Namespace& names, const DescribeTables& describe) {
  std::vector<TableName> excluded;
  for (const Listing::Entry& entry : names.listing.tables) {
    if (!entry.ordinary && names.has_schemas && IsExcluded(contract, entry.name, names)) excluded.push_back(entry.name);
  }
  if (excluded.empty()) return;
  const PairsByName synced = ByName(pairs, side);
  for (const Table& table : describe(excluded)) {
    if (const DescribedPair* parent = PartitionedParent(table, synced, side)) {
      RefusePartition("exclude: " + table.name.name, (parent->*side).name.name,
                      "Take it out of exclude. To leave its rows out, use where or detach it.");
    }
  }
}

}  // namespace dbsync::plan
