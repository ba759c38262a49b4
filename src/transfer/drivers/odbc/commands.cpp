#include "transfer/drivers/odbc/commands.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace dbsync::drivers::odbc {
namespace {

/// Joins what `spell` gives for the columns from `first` to before `last`, and makes them the next parameters.
template <typename Spell>
std::string Take(Command& command, const Scope& scope, std::size_t first, std::size_t last, std::string_view separator,
                 const Spell& spell) {
  std::vector<std::string> parts;
  for (std::size_t i = first; i < last; ++i) {
    command.parameters.push_back({i, scope.columns[i].type});
    parts.push_back(spell(scope.columns[i]));
  }
  return Join(parts, separator);
}

auto Equals(const OdbcDialect& dialect) {
  return [&dialect](const Column& column) { return dialect.Quote(column.name) + " = " + dialect.Marker(column.type); };
}

/// Not every product takes an alias here, so there is one only if the filter needs it.
std::string Target(const OdbcDialect& dialect, const Scope& scope) {
  const bool needs_alias = scope.alias != scope.table.name.name && HasSubstring(scope.KeyFilter(), scope.alias + ".");
  return dialect.RowsOf(scope.table) + (needs_alias ? " as " + dialect.Quote(scope.alias) : "");
}

std::string ByKey(Command& command, const OdbcDialect& dialect, const Scope& scope) {
  return Where(AllOf({Take(command, scope, 0, scope.key_size, " and ", Equals(dialect)), scope.KeyFilter()}));
}

std::string Into(const OdbcDialect& dialect, const Scope& scope, std::string_view on_conflict = {}) {
  return fmt::format("insert{} into {} ({}){}", on_conflict, dialect.Name(scope.table.name),
                     dialect.Names(scope.columns), dialect.quirks().overriding);
}

std::string Tuple(Command& command, const OdbcDialect& dialect, const Scope& scope) {
  const auto marker = [&](const Column& column) { return dialect.Marker(column.type); };
  return "(" + Take(command, scope, 0, scope.columns.size(), ", ", marker) + ")";
}

/// SQLite's driver parses a statement again for each run, unless it starts like a query.
Command LoadInGroups(const OdbcDialect& dialect, const Scope& scope) {
  Command command;
  command.for_rows = [into = Into(dialect, scope), tuple = Tuple(command, dialect, scope)](std::size_t rows) {
    return fmt::format("with dbsync_rows as (values {}) {} select * from dbsync_rows",
                       Join(std::vector(rows, tuple), ", "), into);
  };
  return command;
}

}  // namespace

Command InsertCommand(const OdbcDialect& dialect, const Scope& scope, std::string_view on_conflict) {
  Command command;
  command.sql = Into(dialect, scope, on_conflict) + " values " + Tuple(command, dialect, scope);
  return command;
}

Command LoadCommand(const OdbcDialect& dialect, const Scope& scope) {
  if (dialect.quirks().embedded) return LoadInGroups(dialect, scope);
  if (!dialect.quirks().unnests) return InsertCommand(dialect, scope);
  Command command{.takes_lists = true};
  const auto list = [](const Column& column) { return fmt::format("unnest(cast(? as {}[]))", column.type.name); };
  command.sql = Into(dialect, scope) + " select " + Take(command, scope, 0, scope.columns.size(), ", ", list);
  return command;
}

Command UpdateCommand(const OdbcDialect& dialect, const Scope& scope, std::string_view on_conflict) {
  Command command;
  command.sql = fmt::format("update{} {} set {}", on_conflict, Target(dialect, scope),
                            Take(command, scope, scope.key_size, scope.columns.size(), ", ", Equals(dialect)));
  command.sql += ByKey(command, dialect, scope);
  return command;
}

Command DeleteCommand(const OdbcDialect& dialect, const Scope& scope) {
  Command command{.sql = "delete from " + Target(dialect, scope)};
  if (scope.key_size > 0) {
    command.sql += ByKey(command, dialect, scope);
    return command;
  }
  if (dialect.quirks().same_text.empty()) {
    throw Error(ErrorKind::kData, "dbsync cannot delete single rows of a table with no key through this ODBC driver",
                "Nothing was changed. Name columns that tell the rows apart in idColumns.");
  }
  const auto is_same = [&](const Column& column) {
    const std::string name = dialect.Quote(column.name);
    return column.type.kind == Kind::kText ? fmt::format(fmt::runtime(dialect.quirks().same_text), name)
                                           : name + " <=> " + dialect.Marker(column.type);
  };
  command.sql += Where(AllOf({Take(command, scope, 0, scope.columns.size(), " and ", is_same), scope.filter}));
  command.sql += " limit 1";
  return command;
}

}  // namespace dbsync::drivers::odbc
