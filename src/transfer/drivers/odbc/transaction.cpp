#include "transfer/drivers/odbc/transaction.h"

#include <fmt/format.h>

#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/odbc/commands.h"
#include "transfer/model/spool.h"

namespace dbsync::drivers::odbc {

using Action = Change::Action;

Transaction::~Transaction() {
  try {
    if (!undo_.empty()) Rollback();
  } catch (const Error&) {  // The added columns stay, empty, and the next run fills them.
  }
}

void Transaction::AddColumn(const TableName& table, const Column& column) {
  const std::string alter = "alter table " + dialect_.Name(table);
  connection_.Run(alter + " add " + loader_.Definition({}, column, {}));
  if (!dialect_.RollsBackDefinitions()) undo_.push_back(alter + " drop column " + dialect_.Quote(column.name));
}

Command Transaction::CommandFor(const Change& change) {
  const Scope& scope = *change.scope;
  if (change.action == Action::kDelete) return DeleteCommand(dialect_, scope);
  const std::string on_conflict = quirks_.embedded ? ConflictClause(connection_, scope.table.name) : "";
  return (change.action == Action::kInsert ? InsertCommand : UpdateCommand)(dialect_, scope, on_conflict);
}

std::uint64_t Transaction::DeleteCopies(const Change& change) {
  Scope addresses{.table = change.scope->table, .alias = change.scope->alias, .key_size = quirks_.row_address.size()};
  for (const std::string_view name : quirks_.row_address)
    addresses.columns.push_back({.name = std::string(name), .type = dialect_.types().Of({})});
  Scope scope = *change.scope;
  scope.columns.insert(scope.columns.begin(), addresses.columns.begin(), addresses.columns.end());

  return DeleteByAddress(
      change, addresses.key_size, [&] { return session_.Scan(dialect_, scope, ""); },
      [&](RowReader& rows) { return WriteRows(connection_, DeleteCommand(dialect_, addresses), rows); });
}

std::uint64_t Transaction::WriteInAnyOrder(const Command& command, RowReader& rows) {
  SpillSpace space(std::size_t{4} << 20U);
  Spool refused(space);
  std::optional<Error> refusal;
  const auto put_off = [&](Row row, const Error& error) {
    refused.Add(row);
    refusal = error;
  };
  std::uint64_t affected = WriteRows(connection_, command, rows, put_off);
  while (!refused.empty()) {
    const Spool last = std::exchange(refused, Spool(space));
    affected += WriteRows(connection_, command, *last.Read(), put_off);
    if (refused.size() == last.size()) throw Error(*refusal);
  }
  return affected;
}

void Transaction::AdvanceSequences(const Scope& scope) {
  const std::string table = dialect_.Name(scope.table.name);
  for (const Column& column : scope.columns) {
    if (!column.identity || column.type.kind != Kind::kInteger || quirks_.advance.empty()) continue;
    connection_.Run(fmt::format(fmt::runtime(quirks_.advance), table, dialect_.Quote(column.name),
                                dialect_.QuoteText(table), dialect_.QuoteText(column.name)));
  }
}

void Transaction::Apply(std::span<const Change> changes, bool circular) {
  if (circular && !quirks_.defer_checks.empty()) connection_.Run(std::string(quirks_.defer_checks));
  for (const Change& change : changes) {
    const Scope& scope = *change.scope;
    if (change.action == Action::kDelete && scope.key_size == 0 && !quirks_.row_address.empty()) {
      ExpectAffected(change, DeleteCopies(change));
      if (watch_) watch_->Note(change, change.count);
      continue;
    }
    const Command command = CommandFor(change);
    const std::uint64_t affected =
        circular ? WriteInAnyOrder(command, *change.open()) : WriteRows(connection_, command, *change.open());
    // Some products do not count a row that stays as it was, and the engine reads back what it has written. Nor is a
    // row counted that a cascade has deleted first.
    const bool is_exact = change.action == Action::kDelete && !circular;
    // MariaDB's driver adds the rows that triggers update. That is harmless where a statement can reach only one.
    const bool is_bounded = change.action == Action::kInsert || (scope.table.has_triggers && scope.KeyIsUnique());
    const std::uint64_t reached = is_bounded ? std::min(affected, change.count) : affected;
    ExpectAffected(change, is_exact ? reached : std::max(reached, change.count));
    if (watch_) watch_->Note(change, affected);
    if (change.action == Action::kInsert) AdvanceSequences(scope);
  }
}

void Transaction::CompleteColumns(const Additions& additions, const Notify& notify) {
  constexpr const char* kWhy = "through ODBC, its statement might commit the run";
  const Table& table = additions.table;
  for (const Index& index : table.indexes) notify(LeftOut(table, DescribeIndex(index), kWhy));
  for (const Extra& extra : table.extras) notify(LeftOut(table, extra.description, kWhy));
}

void Transaction::AdvanceCounter(const Table& table, const Column& column, std::int64_t /*last*/,
                                 const Notify& notify) {
  notify(CounterLags(table, column, "ODBC cannot set it"));
}

SideEffects Transaction::FindSideEffects() {
  return watch_ ? watch_->FindSideEffects() : SideEffects{.anywhere = true};
}

void Transaction::Rollback() {
  quirks_.embedded ? static_cast<void>(connection_.Run("rollback to dbsync_apply")) : connection_.Rollback();
  for (const std::string& sql : std::exchange(undo_, {})) loader_.TryRun(sql);
}

TransactionIds Transaction::Commit(const std::vector<const Table*>& created, const Notify& notify) {
  if (quirks_.embedded) {
    connection_.Run("commit");
    return {};
  }
  if (!dialect_.RollsBackDefinitions()) connection_.Commit();
  undo_.clear();
  if (!created.empty()) loader_.Publish(created, notify);
  connection_.Commit();
  return {};
}

}  // namespace dbsync::drivers::odbc
