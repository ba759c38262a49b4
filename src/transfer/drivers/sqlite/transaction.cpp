#include "transfer/drivers/sqlite/transaction.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/drivers/common/staging.h"
#include "transfer/drivers/sqlite/writer.h"

namespace dbsync::drivers::sqlite {

void Transaction::AddColumn(const TableName& table, const Column& column) {
  connection_.Run(fmt::format("alter table {} add {}{}", dialect_.Name(table), loader_.Definition(column),
                              column.default_value ? " default " + column.default_value->sql : ""));
}

std::uint64_t Transaction::ChangeByKey(const Change& change) {
  const Scope& scope = *change.scope;
  std::vector<std::string> tests;
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < scope.columns.size(); ++i) {
    (i < scope.key_size ? tests : assignments)
        .push_back(fmt::format("{} = ?{}", dialect_.Quote(scope.columns[i].name), i + 1));
  }
  const std::string table = dialect_.Name(scope.table.name) + " as " + dialect_.Quote(scope.alias);
  const std::string where = Where(AllOf({Join(tests, " and "), scope.KeyFilter()}));
  if (change.action == Change::Action::kUpdate) {
    return Repeat(
        connection_,
        fmt::format("update {} {} set {}{}", ConflictClause(scope.table), table, Join(assignments, ", "), where),
        scope.columns.size(), *change.open());
  }
  const std::uint64_t deleted = Repeat(connection_, "delete from " + table + where, scope.key_size, *change.open());
  return checks_foreign_keys_ ? std::max(deleted, change.count) : deleted;  // A cascade may have got there first.
}

std::uint64_t Transaction::DeleteCopies(const Change& change) {
  const Scope& scope = *change.scope;
  std::vector<Column> columns = scope.columns;
  columns.insert(columns.begin(), Column{.sql = "_rowid_"});
  const std::string remove = "delete from " + dialect_.Name(scope.table.name) + " where _rowid_ = ?";
  return DeleteByAddress(
      change, 1, [&] { return std::make_unique<Statement>(connection_, dialect_.Select(scope, columns, "")); },
      [&](RowReader& addresses) { return Repeat(connection_, remove, 1, addresses); });
}

void Transaction::Apply(std::span<const Change> changes, bool /*circular*/) {
  for (const Change& change : changes) {
    const int fires = Contains(without_triggers_, change.scope->table.name) ? 0 : 1;
    sqlite3_db_config(connection_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, fires, nullptr);
    const bool insert = change.action == Change::Action::kInsert;
    const ConflictWatch conflicts(connection_, dialect_, change);
    const std::uint64_t affected = insert ? Insert(connection_, dialect_, *change.scope, *change.open())
                                   : change.scope->key_size > 0 ? ChangeByKey(change)
                                                                : DeleteCopies(change);
    conflicts.Check();
    ExpectAffected(change, affected);
    audit_.Expect(change);
  }
}

void Transaction::CompleteColumns(const Additions& additions, const Notify& notify) {
  Table table = additions.table;
  table.columns.clear();  // Its counter is not new.
  loader_.Complete(table, notify);
}

void Transaction::AdvanceCounter(const Table& table, const Column& /*column*/, std::int64_t last,
                                 const Notify& /*notify*/) {
  loader_.AdvanceCounter(table.name, last);
}

TransactionIds Transaction::Commit(const std::vector<const Table*>& /*created*/, const Notify& /*notify*/) {
  connection_.SetPatient(true);
  const auto refusal = connection_.TryRun("commit");
  if (!refusal) return {};
  const TextRows broken = connection_.Run("select \"table\", parent from pragma_foreign_key_check limit 1");
  throw Error(ErrorKind::kData,
              broken.empty()
                  ? *refusal
                  : fmt::format("the changes would break the foreign key from {} to {}", broken[0][0], broken[0][1]),
              "Sync both tables in one contract.");
}

WriteAudit::WriteAudit(Connection& connection)
    : connection_(connection), changes_(sqlite3_total_changes64(connection.handle())) {
  const auto listen = [](void* self, int action, const char* table, const char*, const char*, const char* trigger) {
    if (action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE)
      static_cast<WriteAudit*>(self)->named_[table] |= trigger != nullptr;
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(connection.handle(), listen, this);
}

WriteAudit::~WriteAudit() { sqlite3_set_authorizer(connection_.handle(), nullptr, nullptr); }

void WriteAudit::Expect(const Change& change) {
  const Table& table = change.scope->table;
  const std::int64_t before = std::exchange(changes_, sqlite3_total_changes64(connection_.handle()));
  // A cascade names no trigger, and may lead back to the table.
  const bool may_return = std::ranges::any_of(table.foreign_keys, [](const ForeignKey& key) { return key.Acts(); });
  for (const auto& [name, by_trigger] : std::exchange(named_, {})) {
    const bool is_exact = changes_ - before == static_cast<std::int64_t>(change.count);
    if (!is_exact && (name != table.name.name || by_trigger || may_return)) effects_.tables.insert({"", name});
  }
}

}  // namespace dbsync::drivers::sqlite
