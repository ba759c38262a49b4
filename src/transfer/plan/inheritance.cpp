#include "transfer/plan/inheritance.h"

#include <fmt/format.h>

#include "core/error.h"
#include "transfer/support/strings.h"

namespace dbsync {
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
      (brought.contains(child.name) ? pair.descendants.in_scope : pair.descendants.unmatched).insert(child);
    }
    pair.dest_rows =
        Narrow(pair.dest, dest, [&](const TableName& child) { return pair.descendants.in_scope.contains(child); });
  }
}

void CheckPartitions(const std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                     const DescribeTables& describe) {
  const PairsByName sources = ByName(pairs, &DescribedPair::source);
  const PairsByName dests = ByName(pairs, &DescribedPair::dest);
  const auto refuse = [](const std::string& partition, const std::string& parent, const char* advice) {
    throw Error(ErrorKind::kData,
                fmt::format("{} is a partition of {}, which is synced with all its rows", partition, parent), advice);
  };
  for (const DescribedPair& pair : pairs) {
    if (const DescribedPair* parent = PartitionedParent(pair.dest, dests, &DescribedPair::dest))
      refuse(pair.pairing.dest_label, parent->pairing.dest_label, "Sync only one of them.");
    const DescribedPair* parent = PartitionedParent(pair.source, sources, &DescribedPair::source);
    const TableSpec& entry = *pair.pairing.entries.front();
    if (parent != nullptr && !(entry.own_masks.empty() && entry.own_excludes.empty()))
      refuse(pair.pairing.label, parent->pairing.label, "Move its mask and excludeColumns to that table.");
  }
  std::vector<TableName> excluded;
  for (const Listing::Entry& entry : source_names.listing.tables) {
    const auto names_it = [&](const std::string& name) {
      return name.find_first_of("*?") == std::string::npos && Matches(name, entry.name, source_names);
    };
    if (!entry.ordinary && Any(contract.exclude, names_it)) excluded.push_back(entry.name);
  }
  if (excluded.empty()) return;
  for (const Table& table : describe(excluded)) {
    if (const DescribedPair* parent = PartitionedParent(table, sources, &DescribedPair::source))
      refuse("exclude: " + table.name.name, parent->pairing.label, "Leave the partition's rows out with where.");
  }
}

}  // namespace dbsync
