#pragma once

#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/postgres/catalog.h"
#include "transfer/drivers/postgres/connection.h"
#include "transfer/drivers/postgres/listing.h"
#include "transfer/drivers/postgres/locks.h"
#include "transfer/drivers/postgres/side_effects.h"
#include "transfer/drivers/postgres/snapshot.h"
#include "transfer/drivers/postgres/stages.h"

namespace dbsync::postgres {

/// Reading is in session.cpp, making tables in session_create.cpp, and changing rows in session_apply.cpp.
class PostgresSession final : public Session {
 public:
  PostgresSession(const Endpoint& endpoint, const Access& access, const Database& database, const Lister& lister,
                  const std::stop_token& stop, std::chrono::seconds patience);

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::vector<Column> Describe(const std::string& sql) override;
  void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) override;
  void CheckSnapshot() override;
  bool ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) override;
  void EndSnapshot() override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  bool SeesOpenWriters() override { return !IsReplica(Querier()); }
  std::string OpenWriters() override;
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override;
  void Lock(const std::vector<TableName>& tables, const std::string& part) override;

  void Create(const Table& table, bool shared, const Notify& notify) override;
  std::string Load(const Scope& scope, RowReader& rows) override;
  void KeepLoaded() override;
  void AwaitWriters(const TableName& work) override;
  void Complete(const Table& table, const Notify& notify) override;
  void Discard(const TableName& work) override;

  void Grow(const Prerequisite& type) override;
  std::string Identify(const std::vector<TableName>& tables) override { return IdentifyTables(Querier(), tables); }
  std::string BeginWrite(const std::vector<TableName>& tables) override;
  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override;
  void Rollback() override;
  void Commit(const std::vector<const Table*>& created, const Notify& notify) override;

  Connection& connection() { return connection_; }
  /// Runs a query on users' rows that has a short answer.
  TextRow ReadOne(const std::string& sql);
  Catalog& catalog() { return catalog_; }

 private:
  TextQuery Querier() {
    return [this](const std::string& sql) { return connection_.Run(sql); };
  }
  bool HasParent(const std::vector<TableName>& tables) const;
  void ReserveLocks(const std::vector<TableName>& tables, std::int64_t more);
  /// Starts a transaction with `first`, and returns its stamp. `answer` gets the rows of the first query there.
  std::string Begin(const std::string& first, TextRows* answer = nullptr);
  void CheckType(const Column& column);
  std::string Definition(const Column& column);
  void CreateIndexes(const Table& table, const Notify& notify);
  void Publish(const std::vector<const Table*>& created, const Notify& notify);
  void RenameParts(const Table& table);
  void AdvanceSequence(const Table& table, const Column& column);

  /// `target` is a table's name with a list of the columns.
  std::uint64_t Copy(const std::string& target, const std::vector<Column>& columns, RowReader& rows, bool freeze);
  /// Copies the change's rows into the stage of that number, and returns the statement that applies them.
  std::string Stage(const Change& change, std::size_t number);

  const Access& access_;
  const Database& database_;
  const Dialect& dialect_;
  const Lister& lister_;
  Connection connection_;
  Catalog catalog_;
  RunLock run_lock_;
  LockBudget budget_;
  std::vector<TableName> locked_;  ///< Before the snapshot.
  bool has_read_ = false;
  OpenTransactions open_;
  WriteAudit audit_;
  Stages stages_;
  std::optional<std::string> creating_;  ///< The stamp of the open transaction that makes and loads a table.
};

inline PostgresSession& AsPostgres(Session& session) { return dynamic_cast<PostgresSession&>(session); }
inline Connection& ConnectionOf(Session& session) { return AsPostgres(session).connection(); }

}  // namespace dbsync::postgres
