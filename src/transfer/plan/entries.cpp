#include "transfer/plan/entries.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace dbsync::plan {
namespace {

/// The entry's own keys that only one entry can decide, and that bear on the result.
std::set<std::string> DecidingKeys(const TableSpec& spec) {
  std::set<std::string> keys = spec.own_keys;
  for (const char* key : {"table", "mask", "excludeColumns", "chunk", "partition"}) keys.erase(key);
  return keys;
}

/// True if `wide` matches all that `narrow` does. Only a star can stand for two characters.
bool Covers(const TableSpec& wide, const TableSpec& narrow) {
  return FitsPattern(wide.table, text::ReplaceAll(narrow.table, "*", "**"));
}

const TableSpec& Choose(const TableSpec& earlier, const TableSpec& later, const std::string& label) {
  const bool later_is_narrower = Covers(earlier, later) && !Covers(later, earlier);
  const bool earlier_is_narrower = Covers(later, earlier) && !Covers(earlier, later);
  if (earlier_is_narrower || (!later_is_narrower && DecidingKeys(later).empty())) return earlier;
  std::set<std::string> lost = DecidingKeys(earlier);
  if (later_is_narrower) std::erase_if(lost, [&](const std::string& key) { return later.own_keys.contains(key); });
  if (lost.empty()) return later;
  throw Error(ErrorKind::kData,
              fmt::format("{} matches both {} and {}, so it is unclear whether the former's {} applies", label,
                          earlier.table, later.table, Join(lost, ", ")),
              later_is_narrower ? fmt::format("Set that in the entry for {} too.", later.table)
                                : "Give the table an entry of its own.");
}

/// A table's own entry wins, but must not widen what is deleted or copied by leaving a key out.
void RequireLimits(const TableSpec& own, const TableSpec& pattern, const std::string& label) {
  for (const auto& [key, widens] : {std::pair("mode", own.mode == Mode::kMirror && pattern.mode != Mode::kMirror),
                                    std::pair("where", own.where.empty() && !pattern.where.empty())}) {
    if (!widens || own.own_keys.contains(key) || !pattern.own_keys.contains(key)) continue;
    throw Error(ErrorKind::kData,
                fmt::format("{} has an entry of its own, which would drop the {} of {}", label, key, pattern.table),
                fmt::format("Set {} in that entry too; null is the default.", key));
  }
}

}  // namespace

bool FitsPattern(const std::string& pattern, const std::string& name) {
  std::string glob;
  for (const char letter : pattern) glob.append(letter == '[' || letter == '\\' ? "\\" : "").push_back(letter);
  return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

void InheritSecrets(TableSpec& spec, const TableSpec& wider) {
  // An entry that gives the key with no columns has asked for none.
  if (!spec.own_keys.contains("mask") || !spec.own_masks.empty()) {
    for (const std::string& name : wider.own_masks) {
      if (std::ranges::any_of(spec.own_masks, [&](const std::string& own) { return Lower(own) == Lower(name); }))
        continue;
      spec.mask[name] = wider.mask.at(name);
      spec.own_masks.insert(name);
    }
  }
  if (!spec.own_keys.contains("excludeColumns") || !spec.own_excludes.empty()) {
    for (const std::string& name : wider.own_excludes) {
      if (spec.own_excludes.insert(name).second) spec.exclude_columns.push_back(name);
    }
  }
}

TableSpec MergeEntries(const TableSpec* own, const std::vector<const TableSpec*>& patterns, const std::string& label) {
  const TableSpec* deciding = own;
  for (const TableSpec* pattern : patterns) {
    if (own != nullptr) {
      RequireLimits(*own, *pattern, label);
    } else {
      deciding = deciding == nullptr ? pattern : &Choose(*deciding, *pattern, label);
    }
  }
  TableSpec spec = *deciding;
  std::vector<std::pair<std::ptrdiff_t, const TableSpec*>> by_width;
  for (const TableSpec* pattern : patterns) {
    const auto is_inside = [&](const TableSpec* other) { return Covers(*pattern, *other); };
    by_width.emplace_back(std::ranges::count_if(patterns, is_inside), pattern);
  }
  std::ranges::sort(by_width);
  for (const auto& [width, pattern] : by_width) InheritSecrets(spec, *pattern);
  return spec;
}

}  // namespace dbsync::plan
