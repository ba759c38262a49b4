#include "transfer/drivers/sqlite/session.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>
#include <unordered_map>

#include "core/error.h"
#include "core/strings.h"
#include "transfer/drivers/common/definition.h"
#include "transfer/drivers/sqlite/catalog.h"
#include "transfer/drivers/sqlite/survey.h"
#include "transfer/drivers/sqlite/types.h"
#include "transfer/drivers/sqlite/writer.h"
#include "transfer/model/digest.h"
#include "transfer/ports/cuts.h"

namespace dbsync::sqlite {
namespace {

using Action = Change::Action;

/// A destination that is only compared, and has no file yet, is an empty one.
std::string FileFor(const std::string& path, const Access& access) {
  return access.is_dest && !access.write && !std::filesystem::exists(path) ? ":memory:" : path;
}

}  // namespace

SqliteSession::SqliteSession(const Endpoint& endpoint, const Access& access, const SqliteDialect& dialect,
                             const std::stop_token& stop)
    : dialect_(dialect), connection_(FileFor(endpoint.database, access), access.write, stop) {
  for (const std::string& sql : endpoint.init_sql) connection_.Run(sql);
  dialect.Register(connection_.handle());
}

std::unique_ptr<RowReader> SqliteSession::Read(const std::string& sql, const std::vector<Column>& /*columns*/) {
  return std::make_unique<Statement>(connection_, sql);
}

std::vector<Column> SqliteSession::Describe(const std::string& sql) {
  // SQLite takes a quoted name that is no column for a string. Views and triggers may rely on that; a contract may not.
  const auto allow_strings = [](sqlite3* handle) { sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 1, nullptr); };
  const std::unique_ptr<sqlite3, decltype(allow_strings)> strict(connection_.handle(), allow_strings);
  sqlite3_db_config(strict.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  const Statement statement(connection_, sql);
  std::vector<Column> columns;
  for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i) {
    const char* declared = sqlite3_column_decltype(statement.handle(), i);
    columns.push_back(
        {.name = sqlite3_column_name(statement.handle(), i), .type = TypeOf(declared == nullptr ? "" : declared)});
  }
  return columns;
}

void SqliteSession::InferTypes(Scope& scope, const std::vector<std::size_t>& columns) {
  sqlite::InferTypes(*this, dialect_, scope, columns);
}

void SqliteSession::BeginSnapshot(const std::vector<TableName>& /*tables*/,
                                  const std::vector<std::string>& /*queries*/) {
  if (locked_) return;
  connection_.Run("begin");
  connection_.Run("select 1 from sqlite_master limit 1");
}

bool SqliteSession::HasWaitingWriter() {
  return HasJournal([&](const std::string& sql) { return connection_.Run(sql); });
}

void SqliteSession::EndSnapshot() {
  if (!locked_) connection_.Run("rollback");
}

Cuts SqliteSession::Cut(const Scope& scope, const std::vector<double>& shares) {
  const Column address{.name = "_rowid_", .type = TypeOf("integer"), .sql = "_rowid_", .nullable = false};
  const bool has_addresses =
      connection_
          .Run(fmt::format("select type = 'table' and not wr from pragma_table_list({}) where schema = 'main'",
                           Enclose(scope.table.name.name, '\'')))
          .at(0)
          .Flag(0);
  const bool is_hidden = std::ranges::any_of(scope.table.columns,
                                             [&](const Column& column) { return Lower(column.name) == address.name; });
  return has_addresses && !is_hidden ? CutAtKeys(*this, dialect_, scope, address, shares) : Cuts();
}

void SqliteSession::Lock(const std::vector<TableName>& tables, const std::string& /*part*/) {
  checks_foreign_keys_ = EnforceKeysIfNeeded(std::bind_front(&Connection::Run, &connection_), tables, writes_);
  connection_.Run("begin immediate");
  connection_.Run("pragma defer_foreign_keys = on");
  connection_.SetPatient(false);
  locked_ = true;
}

std::string SqliteSession::Definition(const Column& column) const {
  const std::string collation = Lower(column.collation);
  const bool plain =
      column.type.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_ ") == std::string::npos ||
      column.type.name.ends_with(')');
  return fmt::format(
      "{} {}{}{}", dialect_.Quote(column.name), plain ? column.type.name : dialect_.Quote(column.type.name),
      collation == "nocase" || collation == "rtrim" ? " collate " + collation : "", column.nullable ? "" : " not null");
}

void SqliteSession::Create(const Table& table, bool /*shared*/, const Notify& notify) {
  const Index* key = table.PrimaryKey();
  bool key_is_inline = false;
  std::vector<std::string> parts;
  for (const Column& column : table.columns) {
    parts.push_back(Definition(column));
    if (column.identity && column.type.name == "integer" && key != nullptr &&
        key->Columns() == std::vector{column.name}) {
      parts.back() += " primary key autoincrement";
      key_is_inline = true;
    } else if (column.identity) {
      notify(LeftOut(table, "the sequence of " + column.name, "it is not an integer primary key"));
    } else if (column.default_value) {
      const auto value = PortableDefault(dialect_, column, "current_timestamp");
      value ? static_cast<void>(parts.back() += " default " + *value)
            : notify(LeftOut(table, "the default of " + column.name, "it is another engine's expression"));
    }
  }
  if (key != nullptr && !key_is_inline) parts.push_back("primary key (" + dialect_.IndexParts(*key) + ")");
  for (const ForeignKey& reference : table.foreign_keys) {
    parts.push_back(dialect_.ForeignKeyClause(reference, dialect_.Name(reference.parent)) +
                    (reference.deferred ? " deferrable initially deferred" : ""));
  }
  std::string sql = fmt::format("create table {} ({}", dialect_.Name(table.name), Join(parts, ", "));
  for (const Extra& extra : table.extras) {
    if (!extra.head.empty()) continue;
    // A check cannot be added later, and may call a function that only the source's application has.
    const auto refusal = connection_.TryRun("explain " + sql + ", " + extra.tail + ")");
    refusal ? notify(LeftOut(table, extra.description, *refusal)) : static_cast<void>(sql += ", " + extra.tail);
  }
  connection_.Run(sql + ")");
}

std::string SqliteSession::Load(const Scope& scope, RowReader& rows) {
  Insert(connection_, dialect_, scope, rows);
  return {};
}

void SqliteSession::Complete(const Table& table, const Notify& notify) {
  for (const Index& index : table.indexes) {
    if (index.primary) continue;
    std::string name = SharedIndexName(table, index);
    while (
        !connection_.Run("select 1 from sqlite_master where name = " + Enclose(name, '\'') + " collate nocase").empty())
      name += '_';
    if (const auto refusal = connection_.TryRun(CreateIndex(dialect_, index, name, table.name)))
      notify(LeftOut(table, DescribeIndex(index), *refusal));
  }
  AddExtras(
      dialect_, table, table.name, [&](const std::string& sql) { return connection_.TryRun(sql); }, notify);
}

std::string SqliteSession::BeginWrite(const std::vector<TableName>& /*tables*/) {
  connection_.Run("savepoint apply");
  audit_.emplace(connection_);
  return {};
}

void SqliteSession::AddColumn(const TableName& table, const Column& column) {
  connection_.Run(fmt::format("alter table {} add {}", dialect_.Name(table), Definition(column)));
}

std::uint64_t SqliteSession::ChangeByKey(const Change& change) {
  const Scope& scope = *change.scope;
  std::vector<std::string> tests;
  std::vector<std::string> assignments;
  for (std::size_t i = 0; i < scope.columns.size(); ++i) {
    (i < scope.key_size ? tests : assignments)
        .push_back(fmt::format("{} = ?{}", dialect_.Quote(scope.columns[i].name), i + 1));
  }
  const std::string table = dialect_.Name(scope.table.name) + " as " + dialect_.Quote(scope.alias);
  const std::string where = Where(AllOf({Join(tests, " and "), scope.KeyFilter()}));
  if (change.action == Action::kUpdate) {
    return Repeat(
        connection_,
        fmt::format("update {} {} set {}{}", ConflictClause(scope.table), table, Join(assignments, ", "), where),
        scope.columns.size(), *change.open());
  }
  const std::uint64_t deleted = Repeat(connection_, "delete from " + table + where, scope.key_size, *change.open());
  return checks_foreign_keys_ ? std::max(deleted, change.count) : deleted;  // A cascade may have got there first.
}

std::uint64_t SqliteSession::DeleteCopies(const Change& change) {
  constexpr std::size_t kRowsPerScan = 200'000;
  const Scope& scope = *change.scope;
  std::vector<Column> columns = scope.columns;
  columns.insert(columns.begin(), Column{.sql = "_rowid_"});
  Statement remove(connection_, "delete from " + dialect_.Name(scope.table.name) + " where _rowid_ = ?");
  std::unordered_map<std::string, std::uint64_t> to_delete;
  std::uint64_t deleted = 0;
  const auto scan = [&] {
    ForEachRow(*Read(dialect_.Select(scope, columns, ""), columns), [&](Row row) {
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

void SqliteSession::Apply(std::span<const Change> changes, bool /*circular*/) {
  for (const Change& change : changes) {
    const bool insert = change.action == Action::kInsert;
    const ConflictWatch conflicts(connection_, dialect_, change);
    const std::uint64_t affected = insert ? Insert(connection_, dialect_, *change.scope, *change.open())
                                   : change.scope->key_size > 0 ? ChangeByKey(change)
                                                                : DeleteCopies(change);
    conflicts.Check();
    ExpectAffected(change, affected);
    audit_->Expect(change);
  }
}

SideEffects SqliteSession::FindSideEffects() { return audit_->Finish(); }

void SqliteSession::Rollback() { connection_.Run("rollback to apply"); }

void SqliteSession::Commit(const std::vector<const Table*>& /*created*/, const Notify& /*notify*/) {
  connection_.SetPatient(true);
  const auto refusal = connection_.TryRun("commit");
  if (!refusal) return;
  const TextRows broken = connection_.Run("select \"table\", parent from pragma_foreign_key_check limit 1");
  throw Error(ErrorKind::kData,
              broken.empty()
                  ? *refusal
                  : fmt::format("the changes would break the foreign key from {} to {}", broken[0][0], broken[0][1]),
              "Sync both tables in one contract.");
}

}  // namespace dbsync::sqlite
