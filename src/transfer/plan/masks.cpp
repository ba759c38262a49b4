#include "transfer/plan/masks.h"

#include <fmt/format.h>

#include <deque>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/plan/entries.h"

namespace dbsync::plan {
namespace {

using Masks = std::map<std::string, Mask>;

bool Hides(const Masks::value_type& entry) { return entry.second.kind != Mask::Kind::kKeep; }

bool IsKeyed(const Mask& mask) { return mask.kind == Mask::Kind::kHash || mask.kind == Mask::Kind::kEmail; }

/// The column that the contract means by `name`: the source's, or one that the contract computes.
std::optional<std::string> Spelling(const Table& source, const TableSpec& spec, const std::string& name) {
  if (const auto position = FindColumn(source.columns, name)) return source.columns[*position].name;
  for (const auto* expressions : {&spec.transform, &spec.source_pseudo_columns}) {
    for (const auto& [computed, sql] : *expressions) {
      if (Lower(computed) == Lower(name)) return computed;
    }
  }
  return std::nullopt;
}

void RequireIn(const std::vector<const DescribedPair*>& pairs, const std::string& name, bool is_mask) {
  const auto has_it = [&](const DescribedPair* pair) {
    const TableSpec& spec = pair->pairing.spec;
    // Excluding a column that the source has lost lets the destination keep it.
    return Spelling(pair->source, spec, name) ||
           (!is_mask && (spec.columns_from_dest || FindColumn(pair->dest.columns, Restyle(name, spec.names, {})) ||
                         spec.rename.contains(name)));
  };
  if (std::ranges::any_of(pairs, has_it)) return;
  const DescribedPair& first = *pairs.front();
  throw Error(
      ErrorKind::kData,
      fmt::format("{}{} names {}, and there is no such column", pairs.size() == 1 ? first.pairing.label + ": " : "",
                  is_mask ? "mask" : "excludeColumns", name),
      fmt::format("The columns of {} are: {}.", first.pairing.label,
                  Join(first.source.columns, ", ", [](const Column& column) { return column.name; })));
}

/// A name in an entry must be in one of that entry's tables, and a name at the top level in any table.
void CheckNames(const std::vector<DescribedPair>& pairs) {
  std::vector<const DescribedPair*> all;
  std::map<const TableSpec*, std::vector<const DescribedPair*>> by_entry;
  for (const DescribedPair& pair : pairs) {
    all.push_back(&pair);
    for (const TableSpec* entry : pair.pairing.entries) by_entry[entry].push_back(&pair);
  }
  std::set<std::pair<std::string, bool>> defaults;
  for (const auto& [entry, tables] : by_entry) {
    for (const auto& [name, mask] : entry->mask) {
      if (mask.kind == Mask::Kind::kKeep) continue;
      entry->own_masks.contains(name) ? RequireIn(tables, name, true) : void(defaults.emplace(name, true));
    }
    for (const std::string& name : entry->exclude_columns)
      entry->own_excludes.contains(name) ? RequireIn(tables, name, false) : void(defaults.emplace(name, false));
  }
  for (const auto& [name, is_mask] : defaults) RequireIn(all, name, is_mask);
}

/// From its ancestors, and from other entries for the same table.
void ShareSecrets(std::vector<DescribedPair>& pairs) {
  std::multimap<TableName, const DescribedPair*> by_name;
  for (const DescribedPair& pair : pairs) by_name.emplace(pair.source.name, &pair);
  for (DescribedPair& pair : pairs) {
    std::vector<TableName> line = pair.source.ancestors;
    if (pair.source.query.empty()) line.push_back(pair.source.name);
    for (const TableName& table : line) {
      for (auto [at, end] = by_name.equal_range(table); at != end; ++at) {
        if (at->second != &pair) InheritSecrets(pair.pairing.spec, at->second->pairing.spec);
      }
    }
  }
}

Masks MasksOf(const Table& source, const TableSpec& spec) {
  Masks masks;
  for (const bool own : {true, false}) {
    for (const auto& [name, mask] : spec.mask) {
      const auto column = Spelling(source, spec, name);
      if (column && spec.own_masks.contains(name) == own) masks.emplace(*column, mask);
    }
  }
  return masks;
}

/// The masks that a table which is not synced would have if it were.
Masks MasksOutside(const Table& table, const Contract& contract, const Namespace& source_names) {
  TableSpec spec;
  for (const TableSpec& entry : contract.tables) {
    if (Matches(entry.table, table.name, source_names)) InheritSecrets(spec, entry);
    for (const auto& named : entry.mask) {
      if (!entry.own_masks.contains(named.first)) spec.mask.insert(named);
    }
  }
  return table.columns.empty() ? spec.mask : MasksOf(table, spec);  // The server may hide its columns.
}

/// Spreads masks over the synced tables, their relatives, and the tables between them on chains of foreign keys.
class MaskSpreader {
 public:
  MaskSpreader(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
               const DescribeTables& describe) {
    for (DescribedPair& pair : pairs)
      nodes_.emplace(pair.source.name, Node{&pair.source, &pair.pairing.spec.mask, &pair.pairing});
    for (auto missing = MissingRelatives(); !missing.empty(); missing = MissingRelatives()) {
      for (Table& table : describe(missing)) {
        auto& [outsider, masks] = outsiders_.emplace_back(std::move(table), Masks());
        masks = MasksOutside(outsider, contract, source_names);
        nodes_.emplace(outsider.name, Node{&outsider, &masks});
      }
    }
  }

  void Run() {
    for (bool grew = true; std::exchange(grew, false);) {
      for (const auto& [name, node] : nodes_) {
        const std::size_t before = node.masks->size();
        MaskGenerated(node);
        for (const ForeignKey& key : node.table->foreign_keys) MaskReference(node, key);
        for (const TableName& ancestor : node.table->ancestors) MaskLike(node, ancestor, "is inherited from ");
        for (const TableName& descendant : BroughtAlong(node)) MaskLike(node, descendant, "has the rows of ");
        grew = grew || node.masks->size() > before;
      }
    }
    for (const auto& [name, node] : nodes_) {
      for (const ForeignKey& key : node.table->foreign_keys) CheckParent(node, key);
    }
  }

 private:
  struct Node {
    const Table* table = nullptr;
    Masks* masks = nullptr;
    Pairing* pairing = nullptr;  ///< Null outside the contract.
  };

  /// The descendants whose rows a synced table may bring.
  std::vector<TableName> BroughtAlong(const Node& node) const {
    if (node.pairing == nullptr || node.table->only) return {};
    std::vector<TableName> brought = node.table->descendants;
    std::erase_if(brought, [&](const TableName& name) {
      return nodes_.contains(name) && nodes_.find(name)->second.pairing != nullptr;
    });
    return brought;
  }

  std::vector<TableName> MissingRelatives() const {
    std::set<TableName> missing;
    for (const auto& [name, node] : nodes_) {
      for (const ForeignKey& key : node.table->foreign_keys) {
        if (!nodes_.contains(key.parent)) missing.insert(key.parent);
      }
      for (const std::vector<TableName>& relatives : {node.table->ancestors, BroughtAlong(node)}) {
        for (const TableName& relative : relatives) {
          if (!nodes_.contains(relative)) missing.insert(relative);
        }
      }
    }
    return {missing.begin(), missing.end()};
  }

  static const Mask* Hiding(const Node& node, const std::string& column) {
    const auto found = node.masks->find(column);
    return found != node.masks->end() && Hides(*found) ? &found->second : nullptr;
  }

  static void Add(const Node& node, const std::string& column, const Mask& mask, const std::string& why) {
    if (!node.masks->emplace(column, mask).second || node.pairing == nullptr) return;
    node.pairing->notices.push_back(fmt::format("{}: {} is masked too, since it {}; give it a mask to override that",
                                                node.pairing->label, column, why));
  }

  static void MaskGenerated(const Node& node) {
    for (const Column& column : node.table->columns) {
      if (!column.generated) continue;
      for (const std::string& input : node.table->WithInputs({column.name})) {
        const Mask* mask = Hiding(node, input);
        if (mask == nullptr) continue;
        const bool holds_text = column.type.kind == Kind::kText || column.type.kind == Kind::kNull;
        Add(node, column.name, {.kind = holds_text && IsKeyed(*mask) ? Mask::Kind::kHash : Mask::Kind::kNull},
            "is generated from " + input);
      }
    }
  }

  void MaskReference(const Node& child, const ForeignKey& key) const {
    for (auto [parent, end] = nodes_.equal_range(key.parent); parent != end; ++parent) {
      for (std::size_t i = 0; i < key.columns.size(); ++i) {
        const Mask* mask = Hiding(parent->second, key.parent_columns[i]);
        const auto position = FindColumn(child.table->columns, key.columns[i]);
        if (mask == nullptr || !position) continue;
        Add(child, child.table->columns[*position].name, *mask,
            fmt::format("refers to {}.{}", key.parent.name, key.parent_columns[i]));
      }
    }
  }

  void MaskLike(const Node& node, const TableName& relative, const std::string& why) const {
    for (auto [other, end] = nodes_.equal_range(relative); other != end; ++other) {
      for (const Column& column : node.table->columns) {
        if (const Mask* mask = Hiding(other->second, column.name)) Add(node, column.name, *mask, why + relative.name);
      }
    }
  }

  /// The parent's column has every value that the child's mask hides. To mask it unasked would change its other
  /// children too. A number that is made NULL or constant hides only which row is meant.
  void CheckParent(const Node& child, const ForeignKey& key) const {
    for (auto [parent, end] = nodes_.equal_range(key.parent); parent != end && child.pairing != nullptr; ++parent) {
      for (std::size_t i = 0; i < key.columns.size() && parent->second.pairing != nullptr; ++i) {
        const Mask* mask = Hiding(child, key.columns[i]);
        const std::string& name = key.parent_columns[i];
        const Column* column = parent->second.table->Find(name);
        const TableSpec& spec = parent->second.pairing->spec;
        if (mask == nullptr || column == nullptr || spec.mask.contains(name) || Contains(spec.exclude_columns, name) ||
            (column->type.kind != Kind::kText && !IsKeyed(*mask)))
          continue;
        throw Error(ErrorKind::kData,
                    fmt::format("{}.{} is masked, and refers to {}.{}, which has the same values unmasked",
                                child.pairing->label, key.columns[i], parent->second.pairing->label, name),
                    fmt::format("Give {} the same mask, or the mask keep.", name));
      }
    }
  }

  std::multimap<TableName, Node> nodes_;
  std::deque<std::pair<Table, Masks>> outsiders_;
};

}  // namespace

bool HasMasks(const Contract& contract) {
  return std::ranges::any_of(contract.tables,
                             [](const TableSpec& spec) { return std::ranges::any_of(spec.mask, Hides); });
}

bool IsMasked(const TableSpec& spec, const std::string& column) {
  const auto found = spec.mask.find(column);
  return found != spec.mask.end() && Hides(*found);
}

void ResolveMasks(std::vector<DescribedPair>& pairs, const Contract& contract, const Namespace& source_names,
                  const DescribeTables& describe) {
  CheckNames(pairs);
  ShareSecrets(pairs);
  for (DescribedPair& pair : pairs) pair.pairing.spec.mask = MasksOf(pair.source, pair.pairing.spec);
  if (HasMasks(contract)) MaskSpreader(pairs, contract, source_names, describe).Run();
}

}  // namespace dbsync::plan
