#include <fmt/format.h>

#include <unordered_map>

#include "core/strings.h"
#include "transfer/drivers/odbc/commands.h"
#include "transfer/drivers/odbc/session.h"
#include "transfer/model/digest.h"
#include "transfer/model/spool.h"

namespace dbsync::odbc {
namespace {

using Action = Change::Action;

constexpr std::size_t kSpoolBytes = std::size_t{4} << 20U;

Command CommandFor(Product& product, const OdbcDialect& dialect, const Change& change) {
  const Scope& scope = *change.scope;
  if (change.action == Action::kDelete) return DeleteCommand(dialect, scope);
  return (change.action == Action::kInsert ? InsertCommand : UpdateCommand)(dialect, scope,
                                                                            product.OnConflict(scope.table.name));
}

}  // namespace

/// Rows that were refused, perhaps only because a row that they refer to is not written yet.
struct OdbcSession::Backlog {
  SpillSpace space{kSpoolBytes};
  Spool rows{space};
  std::optional<Error> refusal;
};

std::string OdbcSession::BeginWrite(const std::vector<TableName>& tables) {
  product_->BeginWrite();
  holds_file_ ? static_cast<void>(connection_->Run("savepoint dbsync_apply")) : Pin(tables);
  return {};
}

std::uint64_t OdbcSession::Write(const Command& command, RowReader& rows, Backlog* backlog) {
  Writer writer(*connection_, command);
  std::uint64_t affected = 0;
  std::uint64_t before = 0;
  for (RowBatch batch, one; rows.Next(batch); before += batch.size()) {
    if (!Try([&] { affected += writer.Write(batch); })) continue;
    // Drivers do not agree on how to tell which row of an array failed.
    std::uint64_t position = before;
    for (const Row row : batch) {
      one.Clear();
      one.Add(row);
      auto refusal = Try([&] { affected += writer.Write(one); });
      ++position;
      if (!refusal) continue;
      if (backlog == nullptr || refusal->kind() == ErrorKind::kDuplicate) throw Error(refusal->AtRow(position - 1));
      backlog->rows.Add(row);
      backlog->refusal = std::move(refusal);
    }
  }
  return affected;
}

std::uint64_t OdbcSession::DeleteCopies(const Change& change) {
  constexpr std::size_t kRowsPerScan = 200'000;
  Scope addresses{.table = change.scope->table, .alias = change.scope->alias, .key_size = quirks_.row_address.size()};
  for (const std::string_view name : quirks_.row_address)
    addresses.columns.push_back({.name = std::string(name), .type = dialect_.types().Of({})});
  Scope scope = *change.scope;
  scope.columns.insert(scope.columns.begin(), addresses.columns.begin(), addresses.columns.end());

  std::unordered_map<std::string, std::uint64_t> to_delete;
  std::uint64_t deleted = 0;
  const auto scan = [&] {
    SpillSpace space(kSpoolBytes);
    Spool found(space);
    ForEachRow(*Scan(dialect_, scope, ""), [&](Row row) {
      const Row address = row.Prefix(addresses.key_size);
      const auto copies = to_delete.find(Signature(row.bytes().substr(address.bytes().size())));
      if (copies == to_delete.end()) return;
      found.Add(address);
      if (--copies->second == 0) to_delete.erase(copies);
    });
    deleted += Write(DeleteCommand(dialect_, addresses), *found.Read());
    to_delete.clear();
  };
  ForEachRow(*change.open(), [&](Row row) {
    ++to_delete[Signature(row.bytes())];
    if (to_delete.size() == kRowsPerScan) scan();
  });
  if (!to_delete.empty()) scan();
  return deleted;
}

std::uint64_t OdbcSession::WriteInAnyOrder(const Command& command, RowReader& rows) {
  auto backlog = std::make_unique<Backlog>();
  std::uint64_t affected = Write(command, rows, backlog.get());
  while (!backlog->rows.empty()) {
    const auto last = std::exchange(backlog, std::make_unique<Backlog>());
    affected += Write(command, *last->rows.Read(), backlog.get());
    if (backlog->rows.size() == last->rows.size()) throw Error(*backlog->refusal);
  }
  return affected;
}

void OdbcSession::AdvanceSequences(const Scope& scope) {
  const std::string table = dialect_.Name(scope.table.name);
  for (const Column& column : scope.columns) {
    if (!column.identity || column.type.kind != Kind::kInteger || quirks_.advance.empty()) continue;
    connection_->Run(fmt::format(fmt::runtime(quirks_.advance), table, dialect_.Quote(column.name),
                                 dialect_.QuoteText(table), dialect_.QuoteText(column.name)));
  }
}

void OdbcSession::Apply(std::span<const Change> changes, bool circular) {
  if (circular && !quirks_.defer_checks.empty()) connection_->Run(std::string(quirks_.defer_checks));
  for (const Change& change : changes) {
    const Scope& scope = *change.scope;
    if (change.action == Action::kDelete && scope.key_size == 0 && !quirks_.row_address.empty()) {
      ExpectAffected(change, DeleteCopies(change));
      product_->Note(change, change.count);
      continue;
    }
    const Command command = CommandFor(*product_, dialect_, change);
    const std::uint64_t affected = circular ? WriteInAnyOrder(command, *change.open()) : Write(command, *change.open());
    // Some products do not count a row that stays as it was, and the engine reads back what it has written. Nor is a
    // row counted that a cascade has deleted first.
    const bool is_exact = change.action == Action::kDelete && !circular;
    ExpectAffected(change, is_exact ? affected : std::max(affected, change.count));
    product_->Note(change, affected);
    if (change.action == Action::kInsert) AdvanceSequences(scope);
  }
}

void OdbcSession::Rollback() {
  holds_file_ ? static_cast<void>(connection_->Run("rollback to dbsync_apply")) : connection_->Rollback();
  for (const std::string& sql : std::exchange(undo_, {})) TryRun(sql);
}

void OdbcSession::Commit(const std::vector<const Table*>& created, const Notify& notify) {
  if (holds_file_) return static_cast<void>(connection_->Run("commit"));
  if (!dialect_.RollsBackDefinitions()) connection_->Commit();
  undo_.clear();
  if (!created.empty()) Publish(created, notify);
  connection_->Commit();
}

}  // namespace dbsync::odbc
