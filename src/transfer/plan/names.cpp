#include "transfer/plan/names.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/plan/entries.h"
#include "transfer/ports/database.h"

namespace dbsync::plan {
namespace {

std::string Qualified(const TableName& table) {
  return table.schema.empty() ? table.name : table.schema + "." + table.name;
}

std::string DefaultSchema(const Namespace& side) {
  if (side.listing.path.empty())
    throw Error(ErrorKind::kData, "the URL names no database", "Add one, as in mysql://host/shop.");
  return side.listing.path.front();
}

/// A bare name is looked up along the path, and any name as "schema.name".
std::optional<TableName> Find(const Namespace& side, const std::string& text, bool any_case) {
  const auto same = [&](const std::string& name) {
    return name.size() == text.size() && (any_case ? Lower(name) == Lower(text) : name == text);
  };
  std::vector<TableName> found;
  for (const std::string& schema : side.listing.path) {
    for (const auto& [table, ordinary, unreadable] : side.listing.tables) {
      if (same(table.name) && table.schema == schema) found.push_back(table);
    }
    if (!found.empty()) break;
  }
  for (const auto& [table, ordinary, unreadable] : side.listing.tables) {
    if (found.empty() && HasSubstring(text, ".") && same(Qualified(table))) found.push_back(table);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::optional<TableName> FindInAnyCase(const Namespace& side, const std::string& text) {
  const auto exact = Find(side, text, false);
  return exact ? exact : Find(side, text, true);
}

/// The table of that name in one schema, be it in another letter case.
TableName InSchema(const Namespace& dest, const std::string& schema, const std::string& name) {
  if (!dest.has_schemas && Contains(dest.listing.path, ""))
    throw Error(ErrorKind::kData, "destSchema is set, and the destination has no schemas", "Remove that key.");
  const auto alike = FindInAnyCase(dest, schema + "." + name);
  return alike && alike->schema == schema ? *alike : TableName{schema, name};
}

TableName NamedDest(const Namespace& dest, const std::string& text, const std::string& schema) {
  const std::size_t dot = text.find('.');
  if (!schema.empty() && dot == std::string::npos) return InSchema(dest, schema, text);
  if (const auto found = FindInAnyCase(dest, text)) return *found;
  const bool qualified =
      dot != std::string::npos && (dest.has_schemas || dest.listing.path.empty() || !dest.listing.path.front().empty());
  return qualified ? TableName{text.substr(0, dot), text.substr(dot + 1)} : TableName{DefaultSchema(dest), text};
}

TableName MatchingDest(const TableName& table, const TableSpec& spec, const Namespace& source, const Namespace& dest) {
  const auto restyle = [&](const std::string& name) { return Restyle(name, spec.names, dest.name_limit); };
  const TableName wanted{restyle(table.schema), restyle(table.name)};
  // A name in another case will do, unless it is another source table's own.
  const auto is_free = [&](const TableName& alike) {
    return alike.name == wanted.name || std::ranges::none_of(source.listing.tables, [&](const Listing::Entry& other) {
             return other.name.schema == table.schema && restyle(other.name.name) == alike.name;
           });
  };
  if (!spec.dest_schema.empty()) {
    const TableName found = InSchema(dest, spec.dest_schema, wanted.name);
    return is_free(found) ? found : TableName{spec.dest_schema, wanted.name};
  }
  const bool keeps_schema = source.has_schemas && dest.has_schemas && table.schema != DefaultSchema(source);
  if (const auto found = FindInAnyCase(dest, keeps_schema ? Qualified(wanted) : wanted.name); found && is_free(*found))
    return *found;
  return {keeps_schema ? wanted.schema : DefaultSchema(dest), wanted.name};
}

[[noreturn]] void RefuseUnmatched(const std::string& pattern, const Namespace& source) {
  DefaultSchema(source);
  const bool is_name = !IsPattern(pattern);
  std::vector<std::string> labels;
  for (const Listing::Entry& entry : source.listing.tables) labels.push_back(Label(entry.name, source));
  std::string advice = "Check the name, and that the source's user may read the table.";
  if (is_name && !labels.empty())
    advice += fmt::format(" The nearest name is {}.", text::Nearest(pattern, {labels.begin(), labels.end()}));
  throw Error(ErrorKind::kData, fmt::format("the source has no table {}{}", is_name ? "" : "like ", pattern), advice);
}

/// Throws if the server may be hiding some of what the pattern matches.
void RequireCompleteListing(const std::string& pattern, const Namespace& source) {
  for (const auto& [schema, obstacle] : source.listing.incomplete) {
    const bool reaches = HasSubstring(pattern, ".") ? FitsPattern(pattern.substr(0, pattern.find('.')), schema)
                                                    : Contains(source.listing.path, schema);
    if (reaches && IsPattern(pattern)) throw Error(ErrorKind::kData, pattern + ": " + obstacle.cause, obstacle.advice);
  }
}

std::vector<const Listing::Entry*> Expand(const std::string& pattern, const Namespace& source) {
  RequireCompleteListing(pattern, source);
  std::vector<const Listing::Entry*> tables;
  for (const Listing::Entry& entry : source.listing.tables) {
    if (entry.ordinary && !entry.name.name.starts_with(kWorkPrefix) && Matches(pattern, entry.name, source))
      tables.push_back(&entry);
  }
  if (tables.empty()) RefuseUnmatched(pattern, source);
  return tables;
}

/// A mistyped name would let through the very table that it is to keep out.
void CheckExclusions(const Contract& contract, const Namespace& source, const Namespace& dest) {
  for (const std::string& name : contract.exclude) {
    const auto is_on = [&](const Namespace& side) {
      return std::ranges::any_of(side.listing.tables,
                                 [&](const Listing::Entry& entry) { return Matches(name, entry.name, side); });
    };
    const bool is_pattern = IsPattern(name) && !HasSubstring(name, ",");
    if (is_pattern || is_on(source) || is_on(dest)) continue;
    throw Error(ErrorKind::kData, fmt::format("exclude names {}, and neither side has such a table", name),
                HasSubstring(name, ",") ? "Write several names as a list: exclude: [one, another]."
                                        : "Fix the name or remove it. A pattern with * or ? need not match.");
  }
}

/// Finds each table's entries. Named tables come first, and then those of each pattern.
std::vector<Pairing> MatchEntries(const Contract& contract, const Namespace& source) {
  std::vector<Pairing> pairings;
  std::multimap<TableName, std::size_t> positions;  // A table that is named twice goes to two destinations.
  std::vector<const TableSpec*> patterns;
  for (const TableSpec& spec : contract.tables) {
    if (!spec.query.empty()) {
      pairings.push_back({.label = spec.dest_table.empty() ? spec.table : spec.dest_table, .entries = {&spec}});
    } else if (const auto table = FindInAnyCase(source, spec.table)) {
      positions.emplace(*table, pairings.size());
      pairings.push_back({.source = *table, .label = Label(*table, source), .entries = {&spec}});
    } else {
      patterns.push_back(&spec);
    }
  }
  std::vector<std::string> notices;
  for (const TableSpec* spec : patterns) {
    for (const Listing::Entry* entry : Expand(spec->table, source)) {
      const TableName& table = entry->name;
      if (!positions.contains(table)) {
        if (IsExcluded(contract, table, source)) continue;
        if (!entry->unreadable.empty()) {
          notices.push_back(fmt::format("{}: left out: {}", Label(table, source), entry->unreadable));
          continue;
        }
        positions.emplace(table, pairings.size());
        pairings.push_back({.source = table, .label = Label(table, source), .is_named = false});
      }
      for (auto [at, end] = positions.equal_range(table); at != end; ++at) pairings[at->second].entries.push_back(spec);
    }
  }
  if (pairings.empty()) throw Error(ErrorKind::kData, "exclude leaves no table to sync", Join(notices, ". "));
  pairings.front().notices = std::move(notices);
  return pairings;
}

void CheckDistinct(const std::vector<Pairing>& pairings, bool same_database) {
  std::map<TableName, const Pairing*> written;
  for (const Pairing& pairing : pairings) {
    if (const auto [first, is_new] = written.emplace(pairing.dest, &pairing); !is_new) {
      throw Error(
          ErrorKind::kData,
          fmt::format("{} and {} would both be written to {}", first->second->label, pairing.label, pairing.dest_label),
          "Give one of them another destTable.");
    }
  }
  for (const Pairing& pairing : pairings) {
    if (!same_database || !written.contains(pairing.source)) continue;
    throw Error(ErrorKind::kData, fmt::format("{} is the same table in the source and the destination", pairing.label),
                "Check the two URLs, or set destTable.");
  }
}

}  // namespace

std::set<TableName> Namespace::Tables() const {
  std::set<TableName> names;
  for (const Listing::Entry& entry : listing.tables) names.insert(entry.name);
  return names;
}

std::vector<std::string> SchemasNamed(const Contract& contract, bool dest) {
  std::set<std::string> schemas;
  for (const TableSpec& spec : contract.tables) {
    const std::string& name = dest && !spec.dest_table.empty() ? spec.dest_table : spec.table;
    if (HasSubstring(name, ".")) schemas.insert(name.substr(0, name.find('.')));
    if (dest && !spec.dest_schema.empty()) schemas.insert(spec.dest_schema);
  }
  return {schemas.begin(), schemas.end()};
}

std::vector<Pairing> PairTables(const Contract& contract, const Namespace& source, const Namespace& dest) {
  CheckExclusions(contract, source, dest);
  std::vector<Pairing> pairings = MatchEntries(contract, source);
  const std::set<TableName> present = dest.Tables();
  for (Pairing& pairing : pairings) {
    const std::vector<const TableSpec*> patterns(pairing.entries.begin() + (pairing.is_named ? 1 : 0),
                                                 pairing.entries.end());
    pairing.spec = MergeEntries(pairing.is_named ? pairing.entries.front() : nullptr, patterns, pairing.label);
    const std::string& name = pairing.spec.query.empty() ? pairing.spec.dest_table : pairing.label;
    pairing.dest = name.empty() ? MatchingDest(pairing.source, pairing.spec, source, dest)
                                : NamedDest(dest, name, pairing.spec.dest_schema);
    pairing.dest_label = Label(pairing.dest, dest);
    if (!name.empty() || pairing.spec.names == NameStyle::kKeep || source.listing.identity == dest.listing.identity)
      continue;
    const TableName plain = MatchingDest(pairing.source, {.dest_schema = pairing.spec.dest_schema}, source, dest);
    if (plain != pairing.dest && present.contains(plain)) {
      pairing.notices.push_back(fmt::format("{}: it goes to {}, and the destination's {} is neither synced nor masked",
                                            pairing.label, pairing.dest_label, Label(plain, dest)));
    }
  }
  CheckDistinct(pairings, source.listing.identity == dest.listing.identity);
  return pairings;
}

bool Matches(const std::string& pattern, const TableName& table, const Namespace& side) {
  return ((side.has_schemas || Contains(side.listing.path, table.schema)) && FitsPattern(pattern, table.name)) ||
         (HasSubstring(pattern, ".") && FitsPattern(pattern, Qualified(table)));
}

bool IsExcluded(const Contract& contract, const TableName& table, const Namespace& side) {
  return std::ranges::any_of(contract.exclude,
                             [&](const std::string& unwanted) { return Matches(unwanted, table, side); });
}

std::string Label(const TableName& table, const Namespace& side) {
  return Contains(side.listing.path, table.schema) ? table.name : Qualified(table);
}

}  // namespace dbsync::plan
