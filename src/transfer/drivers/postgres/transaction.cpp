#include "transfer/drivers/postgres/transaction.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::postgres {
namespace {

using Action = Change::Action;

/// Rows are told apart by their bytes, as some types have no equality and others a loose one.
std::string DeleteCopies(const Dialect& dialect, const Scope& scope, const std::vector<Column>& staged,
                         const std::string& stage) {
  const auto image = [&](const std::vector<Column>& columns) {
    return "record_send(row(" +
           Join(columns, ", ", [&](const Column& c) { return dialect.Readable(dialect.Sql(c), c.type); }) + "))";
  };
  return fmt::format(
      "delete from {0} using (select * from (select {5}.tableoid as dbsync_table, {5}.ctid as dbsync_row, "
      "dbsync_copies,"
      " row_number() over (partition by dbsync_image) as dbsync_copy from {0},"
      " (select {1} as dbsync_image, count(*) as dbsync_copies from {2} group by 1) g where {3} = dbsync_image{4}) x"
      " where dbsync_copy <= dbsync_copies) to_delete where (tableoid, ctid) = (dbsync_table, dbsync_row)",
      dialect.From(scope), image(staged), stage, image(scope.columns),
      scope.filter.empty() ? "" : " and " + AllOf({scope.filter}), dialect.Quote(scope.alias));
}

/// With no statistics on a temporary table, the planner may scan the whole table for a few keys.
bool ShouldUseIndex(const Change& change) {
  const Scope& scope = *change.scope;
  return scope.key_size > 0 && scope.KeyIsUnique() && !IsSweeping(change);
}

}  // namespace

TextRows ListTriggers(Connection& connection, const std::vector<TableName>& tables) {
  return connection.Run(fmt::format(R"(
with recursive tree(oid) as (
  select pg_catalog.format('%I.%I', s, t)::regclass::oid from {} w(s, t)
  union select inhrelid from tree join pg_catalog.pg_inherits on inhparent = oid)
select tgrelid::regclass, quote_ident(tgname), case tgenabled when 'A' then 'always' end, pg_has_role(relowner, 'usage')
from tree join pg_catalog.pg_class using (oid) join pg_catalog.pg_trigger on tgrelid = tree.oid
where not tgisinternal and tgenabled in ('O', 'A'))",
                                    NameRows(tables)));
}

Transaction::Transaction(Connection& connection, const Access& access, const Dialect& dialect, Loader& loader,
                         RunLock& run_lock, LockBudget& budget, const WriteRequest& request)
    : connection_(connection), dialect_(dialect), loader_(loader), run_lock_(run_lock), budget_(budget) {
  const std::string locks = Join(request.tables, "", [&](const TableName& table) {
    return fmt::format("lock table {} in {} exclusive mode;", dialect_.Name(table),
                       Contains(request.without_triggers, table) ? "share row" : "row");
  });
  TextRows counts;
  id_ =
      BeginWriting(connection, access,
                   locks + "set constraints all deferred; set local work_mem = '64MB';" + WriteAudit::Query(), &counts);
  audit_ = WriteAudit(counts);
  if (request.without_triggers.empty()) return;
  // No other session sees them disabled. Unlike session_replication_role, this leaves foreign keys enforced.
  std::string disabling;
  for (const TextRow& trigger : ListTriggers(connection, request.without_triggers)) {
    disabling += fmt::format("alter table only {} disable trigger {};", trigger[0], trigger[1]);
    enabling_ += fmt::format("alter table only {} enable {} trigger {};", trigger[0], trigger[2], trigger[1]);
  }
  if (!disabling.empty()) connection.Run(disabling);
}

std::string Transaction::Stage(const Change& change, std::size_t number) {
  const std::string stage = Stages::Name(number);
  const Scope& scope = *change.scope;
  const std::vector<Column> staged = StagedColumns(change);
  // The columns keep their own names for the load, so that the server's errors name them.
  const std::vector<Column> loaded(scope.columns.begin(), scope.columns.begin() + std::ssize(staged));
  connection_.Run(stages_.Prepare(number, dialect_, scope.table, loaded));
  CopyRows(connection_, dialect_, stage, staged, *change.open());
  // The subquery hides the system columns, which a filter may name.
  const std::string from = fmt::format("(table {}) {} ({})", stage, kStage, dialect_.Names(staged));
  if (change.action == Action::kInsert) {
    return fmt::format("insert into {} ({}) overriding system value select * from {}", dialect_.Name(scope.table.name),
                       dialect_.Names(loaded), from);
  }
  if (change.action == Action::kDelete) {
    if (scope.key_size == 0) return DeleteCopies(dialect_, scope, staged, from);
    return fmt::format("delete from {} using {} where {}", dialect_.From(scope), from, SameKey(dialect_, scope));
  }
  std::vector<std::string> assignments;
  for (std::size_t i = scope.key_size; i < staged.size(); ++i) {
    if (!scope.columns[i].immutable)
      assignments.push_back(dialect_.Quote(scope.columns[i].name) + " = " + staged[i].name);
  }
  return fmt::format("update {} set {} from {} where {}", dialect_.From(scope), Join(assignments, ", "), from,
                     SameKey(dialect_, scope));
}

void Transaction::Apply(std::span<const Change> changes, bool /*circular*/) {
  const Change& first = changes.front();
  if (changes.size() == 1 && first.action == Action::kInsert) {
    const std::string target =
        fmt::format("{} ({})", dialect_.Name(first.scope->table.name), dialect_.Names(first.scope->columns));
    ExpectAffected(first, CopyRows(connection_, dialect_, target, first.scope->columns, *first.open()));
  } else {
    std::vector<std::string> statements;
    for (const Change& change : changes) statements.push_back(Stage(change, statements.size()));
    const std::string plan = fmt::format("set local enable_hashjoin = {0}; set local enable_mergejoin = {0};",
                                         !std::ranges::all_of(changes, ShouldUseIndex));
    if (changes.size() == 1) {
      ExpectAffected(first, connection_.Affect(plan + statements.front()));
    } else {
      // Foreign keys are checked at the end of a statement, so changes that depend on each other become one.
      std::vector<std::string> counts;
      for (std::size_t i = 0; i < statements.size(); ++i) {
        statements[i] = fmt::format("dbsync_step_{} as ({} returning 1)", i, statements[i]);
        counts.push_back(fmt::format("(select count(*) from dbsync_step_{})", i));
      }
      const TextRow affected =
          connection_.Run(fmt::format("{} with {} select {}", plan, Join(statements, ", "), Join(counts, ", "))).at(0);
      for (std::size_t i = 0; i < changes.size(); ++i)
        ExpectAffected(changes[i], static_cast<std::uint64_t>(affected.Number(i)));
    }
    connection_.Run("set local enable_hashjoin = default; set local enable_mergejoin = default");
  }
  for (const Change& change : changes) {
    audit_.Expect(change);
    budget_.Step();
    for (const Column& column : change.scope->columns) {
      if (column.identity && change.action == Action::kInsert) loader_.AdvanceSequence(change.scope->table, column);
    }
  }
}

void Transaction::AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) {
  connection_.Run("savepoint dbsync_counter");
  const auto refusal = TryExecute([&] { loader_.AdvanceSequence(table, column, last); });
  connection_.Run(refusal ? "rollback to dbsync_counter" : "release dbsync_counter");
  if (refusal) notify(CounterLags(table, column, *refusal));
}

SideEffects Transaction::FindSideEffects() {
  return audit_.Compare(connection_.Run("set constraints all immediate;" + WriteAudit::Query()));
}

TransactionIds Transaction::Commit(const std::vector<const Table*>& created, const Notify& notify) {
  if (!enabling_.empty()) connection_.Run(enabling_);
  if (!created.empty()) loader_.Publish(created, budget_, notify);
  for (const Additions* additions : additions_) loader_.CompleteColumns(*additions, notify);
  run_lock_.Confirm();
  connection_.Commit();
  return {id_};
}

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

}  // namespace dbsync::drivers::postgres
