#include "transfer/model/table_plan.h"

#include <thread>

namespace dbsync::inline model {

bool TablePlan::KeyIsTrusted() const {
  return key_size() > 0 && source.KeyIsUnique() &&
         std::count(masks.begin(), masks.begin() + std::ssize(source.Key()), nullptr) == std::ssize(source.Key());
}

std::size_t TablePlan::Threads(std::size_t wish) const {
  static const std::size_t cores = std::thread::hardware_concurrency();
  return threads ? static_cast<std::size_t>(*threads) : std::clamp<std::size_t>(std::max(cores, wish), 2, 8);
}

bool TablePlan::IsLarge() const {
  return Bytes() >= kLargeTableBytes || !source.table.stored ||
         (spec->chunk_size && *spec->chunk_size < source.table.rows);
}

std::string TablePlan::DestName(const std::string& column) const {
  const std::string* renamed = FindRule(spec->rename, source.table.columns, column);
  return renamed != nullptr ? *renamed : Restyle(column, spec->names, name_limit);
}

std::optional<std::size_t> TablePlan::FindByDestName(const std::vector<Column>& columns,
                                                     const std::string& name) const {
  if (const auto same = FindColumn(columns, name); same && DestName(columns[*same].name) == name) return same;
  std::vector<Column> renamed;
  for (const Column& column : columns) renamed.push_back({.name = DestName(column.name)});
  return FindColumn(renamed, name);
}

const Column* TablePlan::FindInDest(const std::string& column) const {
  const std::string name = DestName(column);
  const auto found = FindColumn(dest.table.columns, name);
  if (!found) return nullptr;
  // A name in another case will do, unless it is another source column's own.
  const Column& there = dest.table.columns[*found];
  const auto is_rival = [&](const Column& other) { return DestName(other.name) == there.name; };
  return there.name == name || std::ranges::none_of(source.table.columns, is_rival) ? &there : nullptr;
}

const std::string* FindRule(const std::map<std::string, std::string>& rules, const std::vector<Column>& columns,
                            const std::string& column) {
  for (const auto& [name, rule] : rules) {
    if (name.size() != column.size()) continue;
    const auto position = FindColumn(columns, name);
    if (position ? columns[*position].name == column : name == column) return &rule;
  }
  return nullptr;
}

}  // namespace dbsync::inline model
