#include <fmt/format.h>

#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/transaction.h"

// A row has no address here. So the copies of a synced row are told apart by the destination's other columns, and
// dbsync_twins has each set of rows that agree in all of them, and how many of those must go.

namespace dbsync::drivers::mysql {
namespace {

/// Both the stage and the table have each column's own character set, so their bytes need no conversion.
std::string HashOf(const Dialect& dialect, std::vector<Column> columns, Flavour flavour) {
  std::vector<Column> types;
  for (Column& column : columns) {
    if (column.type.wire == kTypedJson) types.push_back({.sql = ScalarTypes(dialect.Sql(column))});
    if (column.type.kind == Kind::kText || column.type.wire == kTypedJson) column.type.wire = kPlain;
  }
  columns.insert(columns.end(), types.begin(), types.end());
  return "unhex(left(" + HexDigest(RowImage(dialect, columns), flavour) + ", 40))";
}

Scope WholeRows(const Scope& scope) {
  Scope whole = scope;
  whole.columns = scope.table.columns;
  std::erase_if(whole.columns, [](const Column& column) { return column.generated; });
  for (Column& column : whole.columns) {
    if (const auto position = scope.Position(column.name)) column.type = scope.columns[*position].type;
  }
  return whole;
}

/// A statement for each set, each of which may scan the table.
std::uint64_t ThinOut(Connection& connection, const std::string& table, const std::string& hash) {
  std::uint64_t deleted = 0;
  for (std::string after;;) {
    const TextRows sets = connection.Run(
        fmt::format("select hex(dbsync_hash), dbsync_to_delete from dbsync_twins where dbsync_to_delete < dbsync_copies"
                    " and dbsync_hash > x'{}' order by dbsync_hash limit 1000",
                    after));
    if (sets.empty()) return deleted;
    for (const TextRow& set : sets)
      deleted += connection.Write(fmt::format("delete from {} where {} = x'{}' limit {}", table, hash, set[0], set[1]));
    after = sets.back()[0];
  }
}

}  // namespace

std::uint64_t Transaction::DeleteAndPutBack(const Scope& whole, const std::string& twins) {
  const std::vector<Column> staged = StagedColumns({.scope = &whole});
  const std::string names = dialect_.Names(whole.columns);
  CreateStage(connection_, dialect_, {kStage, whole, staged});
  connection_.Write(
      fmt::format("insert into {0} ({1}) select {2} from (select {2}, dbsync_to_delete, row_number() over"
                  " (partition by dbsync_hash) dbsync_copy from {3}) x where dbsync_copy > dbsync_to_delete",
                  kStage, dialect_.Names(staged), names, twins));
  const std::uint64_t deleted = connection_.Write(fmt::format("delete {} from {}", dialect_.Quote(whole.alias), twins));
  return deleted -
         connection_.Write(fmt::format("insert into {} ({}) select {} from {}", dialect_.Name(whole.table.name), names,
                                       dialect_.Names(staged), kStage));
}

std::uint64_t Transaction::DeleteCopies(const Scope& scope, const std::vector<Column>& staged) {
  constexpr std::int64_t kFewSets = 100;
  const auto hash = [&](const std::vector<Column>& columns) {
    return HashOf(dialect_, columns, connection_.flavour());
  };
  const auto join = [&](const char* name, const std::vector<Column>& columns) {
    return fmt::format("{} straight_join {} on dbsync_hash = {}{}", dialect_.From(scope), name, hash(columns),
                       AllOf({scope.filter}).insert(0, scope.filter.empty() ? "" : " and "));
  };
  const Scope whole = WholeRows(scope);
  connection_.Run("drop temporary table if exists dbsync_surplus, dbsync_twins");
  connection_.Run(
      "create temporary table dbsync_surplus (dbsync_hash binary(20) primary key, dbsync_to_delete bigint)");
  connection_.Run(
      "create temporary table dbsync_twins"
      " (dbsync_hash binary(20) primary key, dbsync_to_delete bigint, dbsync_copies bigint)");
  // MySQL 8.0 cannot group by the hash of typed JSON.
  connection_.Write(fmt::format(
      "insert into dbsync_surplus select {}, 1 from {} on duplicate key update dbsync_to_delete = dbsync_to_delete + 1",
      hash(staged), kStage));
  connection_.Write(
      fmt::format("insert into dbsync_twins select twin, sum(to_delete), count(*) from (select twin, row_number() over "
                  "(partition by"
                  " dbsync_hash order by twin) <= dbsync_to_delete to_delete from (select {} twin, dbsync_hash, "
                  "dbsync_to_delete from {}) "
                  "x) y"
                  " group by 1 having sum(to_delete) > 0",
                  hash(whole.columns), join("dbsync_surplus", scope.columns)));
  const std::string twins = join("dbsync_twins", whole.columns);
  // Only a trigger can tell a row that was put back from one that stayed: any twin's delete fires the same cascades.
  const bool may_put_back = !scope.table.has_triggers && catalog_.grants().Has("SELECT", scope.table.name) &&
                            catalog_.grants().Has("INSERT", scope.table.name);
  if (may_put_back &&
      connection_.Run("select count(*) from dbsync_twins where dbsync_to_delete < dbsync_copies").at(0).Number(0) >
          kFewSets)
    return DeleteAndPutBack(whole, twins);
  const std::uint64_t deleted = connection_.Write(
      fmt::format("delete {} from {} where dbsync_to_delete = dbsync_copies", dialect_.Quote(scope.alias), twins));
  return deleted + ThinOut(connection_, dialect_.Name(scope.table.name), hash(whole.columns));
}

}  // namespace dbsync::drivers::mysql
