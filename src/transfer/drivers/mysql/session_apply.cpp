#include <fmt/format.h>

#include <map>

#include "transfer/drivers/definition.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"
#include "transfer/drivers/staging.h"
#include "transfer/support/strings.h"

namespace dbsync::mysql {
namespace {

using Action = Change::Action;

/// The index on the staged rows, if the join should start from the table. It must where that has no index on the key.
/// For many rows it is also four times as fast, since the server then writes each row as it meets it. But it locks
/// every row, which is fair only if all are this session's to write.
std::string StageIndex(const Change& change, const std::vector<Column>& staged, bool is_shared) {
  constexpr std::uint64_t kFewRows = 1000;
  constexpr std::size_t kMostParts = 4;
  const Scope& scope = *change.scope;
  const bool sweeps = !is_shared && scope.filter.empty() && change.count >= kFewRows && IsSweeping(change);
  if (scope.key_size == 0 || (scope.table.HasIndexOn(scope.columns[0].name) && !sweeps)) return "";
  bool is_unique = scope.KeyIsUnique() && scope.key_size <= kMostParts;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(scope.key_size, kMostParts); ++i) {
    const Type& type = staged[i].type;
    const bool is_long = IsLargeObject(type) || std::max(type.max_chars, type.max_bytes) > 128;
    parts.push_back(staged[i].name + (is_long ? "(128)" : ""));
    is_unique = is_unique && !is_long;
  }
  return fmt::format("({} ({}))", is_unique ? "primary key" : "index", Join(parts, ", "));
}

/// Statistics lag behind a load, and with those of an empty table the server would scan it for each staged row.
std::string KeyIndexes(const Dialect& dialect, const Scope& scope) {
  std::vector<std::string> names;
  for (const Index& index : scope.table.indexes) {
    if (!index.partial && scope.Position(index.parts.front().column).value_or(scope.key_size) < scope.key_size)
      names.push_back(index.name);
  }
  return dialect.Names(names);
}

/// LOAD DATA would quietly give such a column a zero or an empty string.
void RequireDefaults(const Scope& scope) {
  for (const Column& column : scope.table.columns) {
    if (column.nullable || column.default_value || column.identity || column.generated || scope.table.has_triggers ||
        scope.Position(column.name))
      continue;
    throw Error(ErrorKind::kData,
                fmt::format("the column {} is not synced, and has no default for new rows", column.name),
                "Give it a default, or a value with transform.");
  }
}

std::string CountOrphans(const Dialect& dialect, const ForeignKey& key) {
  std::vector<std::string> present;
  std::vector<std::string> matches;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    present.push_back(fmt::format("c.{} is not null", dialect.Quote(key.columns[i])));
    matches.push_back(fmt::format("p.{} = c.{}", dialect.Quote(key.parent_columns[i]), dialect.Quote(key.columns[i])));
  }
  return fmt::format("select count(*) from {} c where {} and not exists (select 1 from {} p where {})",
                     dialect.Name(key.child), Join(present, " and "), dialect.Name(key.parent), Join(matches, " and "));
}

}  // namespace

std::string MysqlSession::BeginWrite(const std::vector<TableName>& tables) {
  if (access_.write_timeout && connection_.flavour() == Flavour::kMariaDb) {
    connection_.Run(fmt::format("set max_statement_time = {}", access_.write_timeout->count()));
  }
  written_ = tables;
  // This level locks no gaps, and checking our own work then sees others' commits too.
  if (!connection_.Run("select @@log_bin and @@binlog_format = 'STATEMENT'").at(0).Flag(0)) {
    connection_.Run("set transaction isolation level read committed");
  }
  connection_.Run("begin");
  connection_.Run(PinQuery(tables));
  return {};
}

/// A row has no address here, so all copies of a row go, and those that should stay are put back as they were.
std::uint64_t MysqlSession::DeleteCopies(const Scope& scope, const std::vector<Column>& staged) {
  const auto hash = [&](const std::vector<Column>& columns) {
    return "unhex(left(" + HexDigest(RowImage(dialect_, columns), connection_.flavour()) + ", 40))";
  };
  std::vector<Column> stored = scope.table.columns;
  std::erase_if(stored, [](const Column& column) { return column.generated; });
  const std::string names = dialect_.Names(stored);
  const std::string copies = fmt::format("{} straight_join dbsync_doomed on dbsync_hash = {}{}", dialect_.From(scope),
                                         hash(scope.columns), Where(scope.filter));
  connection_.Run("create temporary table dbsync_doomed (dbsync_hash binary(20) primary key, dbsync_copies bigint)");
  connection_.Write(
      fmt::format("insert into dbsync_doomed select {}, count(*) from {} group by 1", hash(staged), kStage));
  connection_.Run(
      fmt::format("create temporary table dbsync_spared select {0} from (select {0}, dbsync_copies, row_number() over"
                  " (partition by dbsync_hash) dbsync_copy from {1}) x where dbsync_copy > dbsync_copies",
                  names, copies));
  const std::uint64_t deleted =
      connection_.Write(fmt::format("delete {} from {}", dialect_.Quote(scope.alias), copies));
  const std::uint64_t spared = connection_.Write(
      fmt::format("insert into {} ({}) select * from dbsync_spared", dialect_.Name(scope.table.name), names));
  connection_.Run("drop temporary table dbsync_doomed, dbsync_spared");
  return deleted - spared;
}

std::uint64_t MysqlSession::ChangeByKey(const Change& change, const std::vector<Column>& staged,
                                        bool stage_is_indexed) {
  const Scope& scope = *change.scope;
  const std::string alias = dialect_.Quote(scope.alias);
  const std::string pairs = stage_is_indexed ? fmt::format("{} straight_join {}", dialect_.From(scope), kStage)
                                             : fmt::format("{} straight_join {} force index ({})", kStage,
                                                           dialect_.From(scope), KeyIndexes(dialect_, scope));
  const std::string where = " where " + SameKey(dialect_, scope);
  if (change.action == Action::kDelete) return connection_.Write("delete " + alias + " from " + pairs + where);
  std::vector<std::string> assignments;
  for (std::size_t i = scope.key_size; i < staged.size(); ++i) {
    assignments.push_back(fmt::format("{}.{} = {}", alias, dialect_.Quote(scope.columns[i].name), staged[i].name));
  }
  const std::uint64_t matched = connection_.Write("update " + pairs + " set " + Join(assignments, ", ") + where);
  // A scan meets a row again that it has moved to a later partition.
  if (!stage_is_indexed || matched == change.count) return matched;
  return static_cast<std::uint64_t>(connection_.Run("select count(*) from " + pairs + where).at(0).Number(0));
}

void MysqlSession::ApplyOne(const Change& change) {
  const Scope& scope = *change.scope;
  const std::string table = dialect_.Name(scope.table.name);
  if (change.action == Action::kInsert) {
    RequireDefaults(scope);
    return ExpectAffected(change, inserter_.Insert(table, scope.columns, *change.open()));
  }
  const std::vector<Column> staged = StagedColumns(change);
  const std::string index = StageIndex(change, staged, shares_tables_);
  connection_.Run("use " + dialect_.Quote(scope.table.name.schema));
  connection_.Run(fmt::format("drop temporary table if exists {}", kStage));
  connection_.Run(fmt::format("create temporary table {} {} select {} from {} limit 0", kStage, index,
                              StagedSelectList(dialect_, change), table));
  try {
    inserter_.Insert(std::string(kStage), staged, *change.open());
  } catch (const Error& error) {
    throw Error(error.kind(), WithRealNames(error.cause(), scope), error.advice()).AtRow(error.row());
  }
  try {
    ExpectAffected(change,
                   scope.key_size == 0 ? DeleteCopies(scope, staged) : ChangeByKey(change, staged, !index.empty()));
  } catch (Error& error) {
    error.AtRow(std::nullopt);  // A join counts its rows in its own order.
    throw;
  }
}

/// InnoDB checks a foreign key row by row. So this turns the checks off, and afterwards looks for new orphans.
void MysqlSession::ApplyUnchecked(std::span<const Change> changes) {
  std::map<std::string, std::pair<const ForeignKey*, std::int64_t>> orphans;
  for (const Change& change : changes) {
    for (const auto* keys : {&change.scope->table.foreign_keys, &change.scope->table.referrers}) {
      for (const ForeignKey& key : *keys) orphans[CountOrphans(dialect_, key)].first = &key;
    }
  }
  for (auto& [sql, before] : orphans) before.second = connection_.Run(sql).at(0).Number(0);
  connection_.Run("set foreign_key_checks = 0");
  for (const Change& change : changes) ApplyOne(change);
  connection_.Run("set foreign_key_checks = 1");
  for (const auto& [sql, before] : orphans) {
    if (connection_.Run(sql).at(0).Number(0) <= before.second) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("the changes would break {} of {}", DescribeForeignKey(*before.first), before.first->child.name),
        "Sync both tables in one contract.");
  }
}

void MysqlSession::Apply(std::span<const Change> changes, bool circular) {
  if (circular) connection_.Run("savepoint checked");
  try {
    for (const Change& change : changes) ApplyOne(change);
  } catch (const Error& error) {
    // A cascade that got to a row first shows as a row too few. If it was a deadlock, the savepoint is gone.
    const bool by_order = Mentions(Lower(error.cause()), "foreign key") || error.kind() == ErrorKind::kTransient;
    if (!circular || !by_order || connection_.Attempt("rollback to checked")) throw;
    ApplyUnchecked(changes);
  }
}

void MysqlSession::Rollback() {
  connection_.Run("rollback");
  connection_.Run("set foreign_key_checks = 1");
  for (const std::string& sql : std::exchange(undo_, {})) connection_.Run(sql);
}

void MysqlSession::Commit(const std::vector<const Table*>& created, const Notify& notify) {
  undo_.clear();
  connection_.Run("commit");
  if (!created.empty()) Publish(created, notify);
}

}  // namespace dbsync::mysql
