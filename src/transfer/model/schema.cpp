#include "transfer/model/schema.h"

#include <fmt/format.h>

#include <array>

#include "core/strings.h"
#include "transfer/model/decimal.h"

namespace dbsync::inline model {
namespace {

std::optional<std::string> Unquote(std::string_view quoted) {
  if (quoted.size() < 2 || quoted.front() != '\'') return std::nullopt;
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); i += quoted[i] == '\'' ? 2 : 1) text += quoted[i];
  return Enclose(text, '\'') == quoted ? std::optional(text) : std::nullopt;
}

}  // namespace

Default ClassifyDefault(std::string sql, std::string_view bare) {
  const std::string word = Lower(bare);
  Default result{.literal = Unquote(bare)};
  if (Decimal::Parse(word)) result.literal = word;
  if (word == "true" || word == "false") result.literal = word == "true" ? "1" : "0";
  const std::string function = word.substr(0, word.find('('));
  result.now = (function == "now" || function == "current_timestamp" || function == "localtimestamp") &&
               word.find_first_not_of("()0123456", function.size()) == std::string::npos;
  // SQLite's ways to say the same.
  std::string call = word;
  std::erase(call, ' ');
  result.now =
      result.now || Contains(std::array{"datetime('now')", "datetime('now','subsec')",
                                        "strftime('%y-%m-%d%h:%m:%f','now')", "strftime('%y-%m-%d%h:%m:%s','now')",
                                        "strftime('%y-%m-%dt%h:%m:%fz','now')", "strftime('%y-%m-%dt%h:%m:%sz','now')"},
                             call);
  result.sql = std::move(sql);
  return result;
}

std::vector<std::string> Index::Columns() const {
  std::vector<std::string> names;
  for (const Part& part : parts) names.push_back(part.column);
  return names;
}

void Index::AddColumnsUsedBy(std::string_view sql, const std::vector<Column>& columns) {
  for (const Column& column : columns) {
    if (!Contains(Columns(), column.name) && RefersTo(sql, column.name)) parts.push_back({column.name});
  }
}

const Column* Table::Find(std::string_view column) const {
  const auto found = std::ranges::find_if(columns, [&](const Column& c) { return c.name == column; });
  return found == columns.end() ? nullptr : &*found;
}

const Index* Table::PrimaryKey() const {
  const auto found = std::ranges::find_if(indexes, [](const Index& index) { return index.primary; });
  return found == indexes.end() ? nullptr : &*found;
}

bool Table::IsUnique(const std::vector<std::string>& names) const {
  return std::ranges::any_of(indexes, [&](const Index& index) {
    return index.unique && !index.partial &&
           std::ranges::all_of(index.parts, [&](const auto& p) { return Contains(names, p.column); });
  });
}

std::vector<std::string> Table::WithInputs(std::vector<std::string> names) const {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Column* derived = Find(names[i]);
    if (derived == nullptr || !derived->generated) continue;
    for (const Column& input : columns) {
      const bool is_read = derived->expression.empty() || RefersTo(derived->expression, input.name);
      if (is_read && !Contains(names, input.name)) names.push_back(input.name);
    }
  }
  return names;
}

bool Table::HasIndexOn(std::string_view first_column) const {
  return std::ranges::any_of(
      indexes, [&](const Index& index) { return !index.partial && index.parts.front().column == first_column; });
}

bool Scope::KeyIsUnique() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < key_size; ++i) {
    if (columns[i].sql.empty()) names.push_back(columns[i].name);
  }
  return table.IsUnique(names);
}

std::optional<std::size_t> Scope::Position(std::string_view column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == column) return i;
  }
  return std::nullopt;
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

std::string LeftOut(const Table& table, const std::string& what, const std::string& why) {
  return fmt::format("{}: left out {}: {}", table.name.name, what, why);
}

std::string DescribeCheck(const Check& check) {
  return fmt::format("the check {}({})", check.name.empty() ? "" : check.name + " ", check.condition);
}

std::string DescribeIndex(const Index& index) {
  return fmt::format("the {} on ({})", index.unique ? "unique key" : "index", Join(index.Columns(), ", "));
}

std::string DescribeForeignKey(const ForeignKey& key) {
  return fmt::format("the foreign key from ({}) to {}", Join(key.columns, ", "), key.parent.name);
}

}  // namespace dbsync::inline model
