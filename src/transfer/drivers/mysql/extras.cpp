#include "transfer/drivers/mysql/extras.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace dbsync::drivers::mysql {
namespace {

std::string Modify(const Column& column) { return fmt::format(" modify {} ", Enclose(column.name, '`')); }
std::string Alter(const Index& index) { return fmt::format(" alter index {} ", Enclose(index.name, '`')); }

bool HasExtra(const Table& table, const std::string& start) {
  return std::ranges::any_of(table.extras, [&](const Extra& extra) { return extra.tail.starts_with(start); });
}

}  // namespace

// Only a whole definition of the column can add the clause.
Extra OnUpdate(const Column& column, const std::string& clause) {
  return {fmt::format("\"{}\" of {}", clause, column.name), kFamily, "alter table ",
          fmt::format("{}{} {}{} {}", Modify(column), column.type.name, column.nullable ? "null" : "not null",
                      column.default_value ? " default " + column.default_value->sql : "", clause)};
}

bool HasOnUpdate(const Table& table, const Column& column) { return HasExtra(table, Modify(column)); }

Extra Invisible(const Column& column) {
  return {"\"invisible\" of " + column.name, kFamily, "", Enclose(column.name, '`') + " invisible"};
}

bool IsInvisible(const Table& table, const Column& column) { return HasExtra(table, Invisible(column).tail); }

Extra Ignored(const Index& index, Flavour flavour) {
  const std::string word = flavour == Flavour::kMariaDb ? "ignored" : "invisible";
  return {fmt::format("\"{}\" of the index {}", word, index.name), kFamily, "alter table ", Alter(index) + word};
}

bool IsIgnored(const Table& table, const Index& index) { return HasExtra(table, Alter(index)); }

}  // namespace dbsync::drivers::mysql
