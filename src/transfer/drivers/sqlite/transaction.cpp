#include "transfer/drivers/sqlite/transaction.h"

#include <fmt/format.h>
#include <unordered_map>
#include "core/strings.h"
#include "transfer/drivers/sqlite/writer.h"
#include "transfer/model/digest.h"

namespace dbsync::sqlite {

void Transaction::AddColumn(const TableName& table, const Column& column) {
  connection_.Run(fmt::format("alter table {} add {}", dialect_.Name(table), loader_.Definition(column)));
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
  constexpr std::size_t kRowsPerScan = 200'000;
  const Scope& scope = *change.scope;
  std::vector<Column> columns = scope.columns;
  columns.insert(columns.begin(), Column{.sql = "_rowid_"});
  Statement remove(connection_, "delete from " + dialect_.Name(scope.table.name) + " where _rowid_ = ?");
  std::unordered_map<std::string, std::uint64_t> to_delete;
  std::uint64_t deleted = 0;
  const auto scan = [&] {
    Statement rows(connection_, dialect_.Select(scope, columns, ""));
    ForEachRow(rows, [&](Row row) {
      Row values = row;
      values.Take();
      const auto found = to_delete.find(Signature(values.bytes()));
      if (found == to_delete.end() || found->second == 0) return;
      --found->second;
      remove.Bind(row, 1);
      deleted += remove.Execute();
    });
    to_delete.clear();
  };
  ForEachRow(*change.open(), [&](Row row) {
    ++to_delete[Signature(row.bytes())];
    if (to_delete.size() == kRowsPerScan) scan();
  });
  scan();
  return deleted;
}

void Transaction::Apply(std::span<const Change> changes, bool /*circular*/) {
  for (const Change& change : changes) {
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

}  // namespace dbsync::sqlite
