#include "transfer/plan/names.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <map>
#include <set>

#include "core/error.h"
#include "transfer/support/strings.h"

namespace dbsync {
namespace {

std::string Qualified(const TableName& table) {
  return table.schema.empty() ? table.name : table.schema + "." + table.name;
}

std::string Label(const TableName& table, const Namespace& side) {
  return Contains(side.listing.path, table.schema) ? table.name : Qualified(table);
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
    for (const auto& [table, ordinary] : side.listing.tables) {
      if (same(table.name) && table.schema == schema) found.push_back(table);
    }
    if (!found.empty()) break;
  }
  for (const auto& [table, ordinary] : side.listing.tables) {
    if (found.empty() && Mentions(text, ".") && same(Qualified(table))) found.push_back(table);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

std::optional<TableName> FindInAnyCase(const Namespace& side, const std::string& text) {
  const auto exact = Find(side, text, false);
  return exact ? exact : Find(side, text, true);
}

bool Matches(const std::string& pattern, const TableName& table, const Namespace& side) {
  std::string glob;
  for (const char letter : pattern) glob.append(letter == '[' || letter == '\\' ? "\\" : "").push_back(letter);
  const auto fits = [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0; };
  return ((side.has_schemas || Contains(side.listing.path, table.schema)) && fits(table.name)) ||
         (Mentions(pattern, ".") && fits(Qualified(table)));
}

TableName NamedDest(const Namespace& dest, const std::string& text) {
  if (const auto found = FindInAnyCase(dest, text)) return *found;
  const std::size_t dot = text.find('.');
  const bool qualified =
      dot != std::string::npos && (dest.has_schemas || dest.listing.path.empty() || !dest.listing.path.front().empty());
  return qualified ? TableName{text.substr(0, dot), text.substr(dot + 1)} : TableName{DefaultSchema(dest), text};
}

TableName MatchingDest(const TableName& table, const Namespace& source, const Namespace& dest) {
  const bool keeps_schema = source.has_schemas && dest.has_schemas && table.schema != DefaultSchema(source);
  const std::string text = keeps_schema ? Qualified(table) : table.name;
  if (const auto exact = Find(dest, text, false)) return *exact;
  // A name in another case will do, unless it is another source table's own.
  const auto alike = Find(dest, text, true);
  const auto is_rival = [&](const Listing::Entry& other) { return other.name == TableName{table.schema, alike->name}; };
  if (alike && !Any(source.listing.tables, is_rival)) return *alike;
  return {keeps_schema ? table.schema : DefaultSchema(dest), table.name};
}

[[noreturn]] void RefuseUnmatched(const std::string& pattern, const Namespace& source) {
  DefaultSchema(source);
  const bool is_name = pattern.find_first_of("*?") == std::string::npos;
  std::vector<std::string> labels;
  for (const Listing::Entry& entry : source.listing.tables) labels.push_back(Label(entry.name, source));
  std::string advice = "Check the name, and that the source's user may read the table.";
  if (is_name && !labels.empty())
    advice += fmt::format(" The nearest name is {}.", text::Nearest(pattern, {labels.begin(), labels.end()}));
  throw Error(ErrorKind::kData, fmt::format("the source has no table {}{}", is_name ? "" : "like ", pattern), advice);
}

std::vector<TableName> Expand(const std::string& pattern, const Contract& contract, const Namespace& source) {
  std::vector<TableName> tables;
  bool matched = false;
  for (const Listing::Entry& entry : source.listing.tables) {
    if (!entry.ordinary || entry.name.name.starts_with(kWorkPrefix) || !Matches(pattern, entry.name, source)) continue;
    matched = true;
    if (!Any(contract.exclude, [&](const std::string& unwanted) { return Matches(unwanted, entry.name, source); }))
      tables.push_back(entry.name);
  }
  if (matched) return tables;
  RefuseUnmatched(pattern, source);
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

std::vector<std::string> SchemasNamed(const Contract& contract, bool dest) {
  std::set<std::string> schemas;
  for (const TableSpec& spec : contract.tables) {
    const std::string& name = dest && !spec.dest_table.empty() ? spec.dest_table : spec.table;
    if (Mentions(name, ".")) schemas.insert(name.substr(0, name.find('.')));
  }
  return {schemas.begin(), schemas.end()};
}

std::vector<Pairing> PairTables(const Contract& contract, const Namespace& source, const Namespace& dest) {
  std::vector<Pairing> pairings;
  std::set<TableName> taken;
  const auto add = [&](const TableSpec& spec, const TableName& table) {
    taken.insert(table);
    pairings.push_back({&spec, table,
                        spec.dest_table.empty() ? MatchingDest(table, source, dest) : NamedDest(dest, spec.dest_table),
                        Label(table, source)});
  };
  // A table's own entry wins over a pattern, wherever it stands.
  std::vector<const TableSpec*> patterns;
  for (const TableSpec& spec : contract.tables) {
    if (!spec.query.empty()) {
      const std::string& name = spec.dest_table.empty() ? spec.table : spec.dest_table;
      pairings.push_back({&spec, {}, NamedDest(dest, name), name});
    } else if (const auto table = FindInAnyCase(source, spec.table)) {
      add(spec, *table);
    } else {
      patterns.push_back(&spec);
    }
  }
  for (const TableSpec* spec : patterns) {
    for (const TableName& table : Expand(spec->table, contract, source)) {
      if (!taken.contains(table)) add(*spec, table);
    }
  }
  if (pairings.empty()) throw Error(ErrorKind::kData, "exclude leaves no table to sync");
  for (Pairing& pairing : pairings) pairing.dest_label = Label(pairing.dest, dest);
  CheckDistinct(pairings, source.listing.identity == dest.listing.identity);
  return pairings;
}

std::optional<std::size_t> FindColumn(const std::vector<Column>& columns, const std::string& name) {
  std::vector<std::size_t> alike;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name.size() != name.size()) continue;
    if (columns[i].name == name) return i;
    if (Lower(columns[i].name) == Lower(name)) alike.push_back(i);
  }
  return alike.size() == 1 ? std::optional(alike.front()) : std::nullopt;
}

}  // namespace dbsync
