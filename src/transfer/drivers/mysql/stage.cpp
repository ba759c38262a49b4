#include "transfer/drivers/mysql/stage.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include "core/strings.h"

namespace dbsync::mysql {
namespace {

/// With `off_page`, strings outside the key get a type that InnoDB may store apart from their row.
std::string Statement(const Dialect& dialect, const StageDefinition& stage, bool off_page) {
  std::vector<std::string> declared;
  std::vector<std::string> selected;
  bool copies = false;
  for (std::size_t i = 0; i < stage.staged.size(); ++i) {
    const std::string& name = stage.scope.columns[i].name;
    const Column* column = stage.scope.table.Find(name);
    selected.push_back(dialect.Quote(name) + " as " + stage.staged[i].name);
    // A column that is not declared brings its default along, which may name other columns. But only so does an enum
    // keep labels that the catalog cannot print, and a column that this run has added its collation.
    if (column == nullptr ||
        (IsEnumOrSet(column->type) && (!column->default_value || column->default_value->literal))) {
      copies = true;
      continue;
    }
    const Type& type = column->type;
    const bool widens = off_page && i >= stage.scope.key_size && std::max(type.max_chars, type.max_bytes) > 0;
    const bool is_text = type.kind == Kind::kText;
    declared.push_back(fmt::format("{} {}{} {}", stage.staged[i].name,
                                   !widens   ? type.name
                                   : is_text ? "longtext"
                                             : "longblob",
                                   is_text ? " collate " + dialect.Quote(column->collation) : "",
                                   column->nullable ? "null" : "not null"));
  }
  if (!stage.index.empty()) declared.push_back(stage.index);
  // A server may refuse any table without a primary key.
  if (!stage.index.starts_with("primary")) declared.emplace_back("dbsync_row bigint auto_increment primary key");
  return fmt::format(
      "create temporary table {} ({}) engine = InnoDB row_format = dynamic{}", stage.name, Join(declared, ", "),
      !copies ? ""
              : fmt::format(" select {} from {} limit 0", Join(selected, ", "), dialect.Name(stage.scope.table.name)));
}

}  // namespace

void CreateStage(Connection& connection, const Dialect& dialect, const StageDefinition& stage) {
  connection.Run("use " + dialect.Quote(stage.scope.table.name.schema));
  connection.Run(fmt::format("drop temporary table if exists {}", stage.name));
  try {
    connection.Run(Statement(dialect, stage, false));
  } catch (const Error&) {
    if (connection.last_error() != ER_TOO_BIG_ROWSIZE) throw;
    connection.Run(Statement(dialect, stage, true));
  }
}

}  // namespace dbsync::mysql
