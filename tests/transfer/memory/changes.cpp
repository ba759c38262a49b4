#include "transfer/memory/changes.h"

#include <algorithm>
#include "core/error.h"

namespace dbsync::drivers::memory {
namespace {

using Cells = std::vector<std::optional<std::string>>;

/// Nullopt if one of the named cells is NULL.
std::optional<Cells> Project(const StoredTable& table, const Cells& row, const std::vector<std::string>& names) {
  Cells cells;
  for (const std::string& name : names) cells.push_back(row[FindColumn(table.definition.columns, name).value()]);
  return std::ranges::count(cells, Cells::value_type()) > 0 ? std::nullopt : std::optional(cells);
}

std::int64_t CountRowsWith(const StoredTable& table, const std::vector<std::string>& names, const Cells& values) {
  return std::ranges::count_if(table.rows, [&](const Cells& row) { return Project(table, row, names) == values; });
}

void CheckUniqueKeys(const StoredTable& table, const Cells& row) {
  for (const Index& index : table.definition.indexes) {
    const auto values = Project(table, row, index.Columns());
    if (index.unique && values && CountRowsWith(table, index.Columns(), *values) > 1)
      throw Error(ErrorKind::kDuplicate, "duplicate key in " + index.name);
  }
}

}  // namespace

void ApplyChange(const Change& change, StoredTable& table) {
  const Scope& scope = *change.scope;
  const auto position = [&](std::size_t i) {
    return FindColumn(table.definition.columns, scope.columns[i].name).value();
  };
  const std::size_t identifying = scope.key_size > 0 ? scope.key_size : scope.columns.size();
  ForEachRow(*change.open(), [&](Row given) {
    const auto is_it = [&](const Cells& stored) {
      for (std::size_t i = 0; i < identifying; ++i) {
        if (stored[position(i)] != given.At(i)) return false;
      }
      return true;
    };
    const auto row = change.action == Change::Action::kInsert
                         ? table.rows.emplace(table.rows.end(), table.definition.columns.size())
                         : std::ranges::find_if(table.rows, is_it);
    if (row == table.rows.end()) return ExpectAffected(change, 0);
    if (change.action == Change::Action::kDelete) return static_cast<void>(table.rows.erase(row));
    for (std::size_t i = 0; i < scope.columns.size(); ++i) (*row)[position(i)] = given.At(i);
    CheckUniqueKeys(table, *row);
  });
}

void CheckForeignKeys(const Tables& tables) {
  for (const auto& [name, child] : tables) {
    for (const ForeignKey& key : child.definition.foreign_keys) {
      for (const Cells& row : child.rows) {
        const auto values = Project(child, row, key.columns);
        if (values && CountRowsWith(tables.at(key.parent.name), key.parent_columns, *values) == 0)
          throw Error(ErrorKind::kData, "a row of " + name + " has no parent");
      }
    }
  }
}

}  // namespace dbsync::drivers::memory
