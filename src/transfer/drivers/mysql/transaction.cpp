#include "transfer/drivers/mysql/transaction.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/mysql/extras.h"
#include "transfer/drivers/mysql/side_effects.h"
#include "transfer/drivers/mysql/snapshot.h"
#include "transfer/model/failures.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::mysql {
namespace {

using Action = Change::Action;

/// The indexes that lead from a key to its row.
std::vector<std::string> KeyIndexes(const Scope& scope) {
  std::vector<std::string> names;
  for (const Index& index : scope.table.indexes) {
    if (!index.partial && !IsIgnored(scope.table, index) &&
        scope.Position(index.parts.front().column).value_or(scope.key_size) < scope.key_size)
      names.push_back(index.name);
  }
  return names;
}

/// The index on the staged rows, if the join should start from the table. It must where that has no index on the key.
/// For many rows it is also four times as fast, since the server then writes each row as it meets it. But it locks
/// every row, which is fair only if all are this session's to write.
std::string StageIndex(const Change& change, const std::vector<Column>& staged, bool is_shared) {
  constexpr std::uint64_t kFewRows = 1000;
  constexpr std::size_t kMostParts = 4;
  const Scope& scope = *change.scope;
  if (scope.key_size == 0) return "";
  const bool sweeps = !is_shared && scope.filter.empty() && change.count >= kFewRows && IsSweeping(change);
  if (scope.table.HasIndexOn(scope.columns[0].name) && !KeyIndexes(scope).empty() && !sweeps) return "";
  bool is_unique = scope.KeyIsUnique() && scope.key_size <= kMostParts;
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(scope.key_size, kMostParts); ++i) {
    const Type& type = staged[i].type;
    const bool is_long = IsLargeObject(type) || std::max(type.max_chars, type.max_bytes) > 128;
    parts.push_back(staged[i].name + (is_long ? "(128)" : ""));
    is_unique = is_unique && !is_long;
  }
  return fmt::format("{} ({})", is_unique ? "primary key" : "index", Join(parts, ", "));
}

/// LOAD DATA would quietly give a column that needs a value a zero or an empty string. A trigger may give it one, and
/// an INSERT fails if none does.
Inserter::Loading LoadingFor(const Scope& scope) {
  for (const Column& column : scope.table.columns) {
    if (column.nullable || column.default_value || column.identity || column.generated || scope.Position(column.name))
      continue;
    if (scope.table.has_triggers) return Inserter::Loading::kNever;
    throw Error(ErrorKind::kData,
                fmt::format("the column {} is not synced, and has no default for new rows", column.name),
                "Give it a default, or a value with transform.");
  }
  return Inserter::Loading::kAlways;
}

/// The server's error about a staged or inserted row, with real names, and the label that an enum has refused.
Error Explained(const Error& error, const Change& change) {
  const Scope& scope = *change.scope;
  std::string cause = WithRealNames(error.cause(), scope);
  for (std::size_t i = 0; i < scope.columns.size() && error.row(); ++i) {
    const Column& column = scope.columns[i];
    if (!IsEnumOrSet(column.type) || cause != "Data truncated for column '" + column.name + "'") continue;
    std::uint64_t position = 0;
    ForEachRow(*change.open(), [&](Row row) {
      if (position++ == error.row())
        cause += ": it has no label " + FormatValue(Value::RawText(row.At(i).value_or("")));
    });
  }
  Error explained(error.kind(), cause, WithRealNames(error.advice(), scope));
  return (error.is_from_server() ? explained.FromServer() : explained).AtRow(error.row());
}

}  // namespace

Transaction::Transaction(Connection& connection, const Dialect& dialect, CatalogReader& catalog, Loader& loader,
                         std::vector<TableName> tables, bool shares_tables)
    : connection_(connection),
      dialect_(dialect),
      catalog_(catalog),
      loader_(loader),
      written_(std::move(tables)),
      shares_tables_(shares_tables) {
  Begin();
}

Transaction::~Transaction() {
  try {
    if (!undo_.empty()) Rollback();
  } catch (const Error&) {  // The added columns stay, empty, and the next run fills them.
  }
}

void Transaction::Begin() {
  connection_.Run("set transaction " + IsolationToWrite(std::bind_front(&Connection::Run, &connection_)));
  connection_.Run("begin");
  connection_.Run(PinQuery(dialect_, written_));
}

void Transaction::AddColumn(const TableName& table, const Column& column) {
  const std::string sql = fmt::format("alter table {} add {}", dialect_.Name(table), loader_.Definition(column));
  connection_.TryRun("set session innodb_strict_mode = 0");
  connection_.Run(fmt::format("set lock_wait_timeout = {}", kBriefWait.count()));
  InBriefWaits([&] { return connection_.TryRun(sql); });
  undo_.push_back(fmt::format("alter table {} drop {}", dialect_.Name(table), dialect_.Quote(column.name)));
  connection_.Run(fmt::format("set lock_wait_timeout = {}", kLockTimeout.count()));
  Begin();  // The statement has committed, which is why no rows may be written before it.
}

std::uint64_t Transaction::Insert(const Change& change, const std::string& table, const std::vector<Column>& columns,
                                  Inserter::Loading loading) {
  try {
    return loader_.inserter().Insert(table, columns, *change.open(), loading);
  } catch (const Error& error) {
    throw Explained(error, change);
  }
}

Transaction::Pairs Transaction::Stage(const Change& change) {
  const Scope& scope = *change.scope;
  const std::vector<Column> staged = StagedColumns(change);
  const std::string index = StageIndex(change, staged, shares_tables_);
  CreateStage(connection_, dialect_, {kStage, scope, staged, index});
  Insert(change, std::string(kStage), staged, Inserter::Loading::kAlways);
  if (scope.key_size == 0) return {};
  // Statistics lag behind a load, and with those of an empty table the server would scan it for each staged row.
  return {index.empty() ? fmt::format("{} straight_join {} force index ({})", kStage, dialect_.From(scope),
                                      dialect_.Names(KeyIndexes(scope)))
                        : fmt::format("{} straight_join {}", dialect_.From(scope), kStage),
          " where " + SameKey(dialect_, scope), !index.empty()};
}

std::uint64_t Transaction::Count(const Pairs& pairs) {
  return static_cast<std::uint64_t>(
      connection_.Run("select count(*) from " + pairs.join + pairs.where).at(0).Number(0));
}

std::string Transaction::UpdateOf(const Scope& scope, const Pairs& pairs,
                                  std::map<std::string, std::string> values) const {
  const auto qualified = [&](const std::string& name) {
    return dialect_.Quote(scope.alias) + "." + dialect_.Quote(name);
  };
  // ON UPDATE spares a column that is assigned. An update of only some columns is always followed by one of all, or by
  // a delete, and until then only a key can notice the clock's value.
  for (const Column& column : scope.table.columns) {
    const auto is_unique = [&](const Index& index) { return index.unique && Contains(index.Columns(), column.name); };
    const auto refers_to_it = [&](const ForeignKey& key) { return Contains(key.parent_columns, column.name); };
    if (HasOnUpdate(scope.table, column) &&
        (scope.Position(column.name) || std::ranges::any_of(scope.table.indexes, is_unique) ||
         std::ranges::any_of(scope.table.referrers, refers_to_it)))
      values.emplace(column.name, qualified(column.name));
  }
  return fmt::format(
      "update {} set {}{}", pairs.join,
      Join(values, ", ", [&](const auto& value) { return qualified(value.first) + " = " + value.second; }),
      pairs.where);
}

bool Transaction::ReachesIndex(const Change& change, const Pairs& pairs) {
  const Scope& scope = *change.scope;
  if (change.action == Action::kDelete) return !scope.table.indexes.empty();
  const std::vector<Column> staged = StagedColumns(change);
  std::vector<std::string> tests;
  for (std::size_t i = scope.key_size; i < staged.size(); ++i) {
    const std::string& name = scope.columns[i].name;
    if (std::ranges::any_of(scope.table.indexes, [&](const Index& index) {
          return Contains(scope.table.WithInputs(index.Columns()), name);
        })) {
      tests.push_back(fmt::format("cast({}.{} as binary) <=> cast({} as binary)", dialect_.Quote(scope.alias),
                                  dialect_.Quote(name), staged[i].name));
    }
  }
  return !tests.empty() && Count({pairs.join, pairs.where + " and not (" + Join(tests, " and ") + ")"}) > 0;
}

std::uint64_t Transaction::Watched(const Change& change, const Pairs& pairs,
                                   const std::function<std::uint64_t()>& write) {
  const Grants& grants = catalog_.grants();
  if (grants.SeesAllForeignKeys() || !ReachesIndex(change, pairs)) return write();
  std::uint64_t written = 0;
  if (CascadesUnseen(connection_, catalog_, dialect_, change, [&] { return written = write(); }))
    unseen_cascades_[change.scope->table.name] = grants.Statement("PROCESS", {});
  return written;
}

std::uint64_t Transaction::ChangeByKey(const Change& change, const Pairs& pairs) {
  const Scope& scope = *change.scope;
  if (change.action == Action::kDelete)
    return connection_.Write(fmt::format("delete {} from {}{}", dialect_.Quote(scope.alias), pairs.join, pairs.where));
  const std::vector<Column> staged = StagedColumns(change);
  std::map<std::string, std::string> values;
  for (std::size_t i = scope.key_size; i < staged.size(); ++i) values[scope.columns[i].name] = staged[i].name;
  const std::uint64_t matched = connection_.Write(UpdateOf(scope, pairs, values));
  // A scan meets a row again that it has moved to a later partition.
  return !pairs.scans_table || matched == change.count ? matched : Count(pairs);
}

void Transaction::ApplyOne(const Change& change) {
  const Scope& scope = *change.scope;
  if (change.action == Action::kInsert)
    return ExpectAffected(change, Insert(change, dialect_.Name(scope.table.name), scope.columns, LoadingFor(scope)));
  const Pairs pairs = Stage(change);
  try {
    ExpectAffected(change, Watched(change, pairs, [&] {
                     return scope.key_size == 0 ? DeleteCopies(scope, StagedColumns(change))
                                                : ChangeByKey(change, pairs);
                   }));
  } catch (Error& error) {
    error.AtRow(std::nullopt);  // A join counts its rows in its own order.
    throw;
  }
}

void Transaction::Apply(std::span<const Change> changes, bool circular) {
  if (circular) return ApplyCircular(changes);
  for (const Change& change : changes) ApplyOne(change);
}

void Transaction::CompleteColumns(const Additions& additions, const Notify& notify) {
  after_commit_.emplace_back([this, &additions, &notify] { loader_.CompleteColumns(additions, notify); });
}

// ALTER TABLE would commit, and readers would queue behind it. So it comes last, waits briefly, and is spared where the
// inserts have done its work.
void Transaction::AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) {
  after_commit_.emplace_back([this, &table, &column, last, &notify] {
    const std::string name = dialect_.Name(table.name);
    const auto refusal = TryExecute([&] {
      if (connection_.Run(fmt::format("select max({}) >= {} from {}", dialect_.Quote(column.name), last, name))
              .at(0)
              .Flag(0))
        return;
      connection_.Run(fmt::format("set lock_wait_timeout = {}", kBriefWait.count()));
      connection_.Run(fmt::format("alter table {} auto_increment = {}", name, last + 1));
    });
    if (refusal) notify(CounterLags(table, column, *refusal));
  });
}

SideEffects Transaction::FindSideEffects() {
  if (written_.empty()) return {};
  SideEffects effects = FindTriggersWrites(connection_, catalog_, written_);
  effects.unseen_cascades = unseen_cascades_;
  effects.anywhere = effects.anywhere || !unseen_cascades_.empty();
  return effects;
}

void Transaction::Rollback() {
  connection_.Run("rollback");
  connection_.Run("set foreign_key_checks = 1");
  for (const std::string& sql : std::exchange(undo_, {})) connection_.Run(sql);
}

TransactionIds Transaction::Commit(const std::vector<const Table*>& created, const Notify& notify) {
  undo_.clear();
  connection_.Run("commit");
  if (!created.empty()) loader_.Publish(created, notify);
  for (const auto& step : after_commit_) step();
  return {};
}

}  // namespace dbsync::drivers::mysql
