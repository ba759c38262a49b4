#include "transfer/drivers/postgres/stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "transfer/drivers/common/staging.h"

namespace dbsync::postgres {

std::string Stages::Name(std::size_t number) { return fmt::format("pg_temp.{}_{}", kStage, number); }

std::string Stages::Prepare(std::size_t number, const Dialect& dialect, const Table& table,
                            const std::vector<Column>& columns) {
  constexpr std::size_t kWidest = 400;  // A dropped column still takes a bit in each row, and a step to read it.
  stages_.resize(std::max(stages_.size(), number + 1));
  Stage& stage = stages_[number];
  const std::vector<Column> old = std::exchange(stage.columns, columns);
  stage.width += columns.size();
  if (old.empty() || stage.width > kWidest) {
    stage.width = columns.size();
    return fmt::format("{}create temp table {} on commit drop as select {} from {} with no data",
                       old.empty() ? "" : "drop table " + Name(number) + ";", Name(number), dialect.Names(columns),
                       dialect.RowsOf(table));
  }
  const auto drop = [&](const Column& column) { return "drop " + dialect.Quote(column.name); };
  const auto add = [&](const Column& column) { return "add " + dialect.Quote(column.name) + " " + column.type.name; };
  return fmt::format("truncate {0}; alter table {0} {1}, {2}", Name(number), Join(old, ", ", drop),
                     Join(columns, ", ", add));
}

}  // namespace dbsync::postgres
