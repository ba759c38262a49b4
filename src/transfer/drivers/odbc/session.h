#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "transfer/drivers/driver.h"
#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"
#include "transfer/drivers/odbc/product.h"
#include "transfer/drivers/odbc/writer.h"

namespace dbsync::odbc {

/// On a server, new tables are loaded under their work names. In SQLite, a writer has one transaction from `Lock` to
/// `Commit`, which SQL starts and ends: its driver reads whole results into memory inside a transaction of its own.
class OdbcSession final : public Session {
 public:
  OdbcSession(std::unique_ptr<Connection> connection, const OdbcDialect& dialect, const Database& database,
              const Endpoint& endpoint, const Access& access);
  ~OdbcSession() override;

  Connection& connection() { return *connection_; }
  Product& product() { return *product_; }

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::unique_ptr<RowReader> Scan(const Dialect& dialect, const Scope& scope, std::string_view condition) override;
  std::vector<Column> Describe(const std::string& sql) override;
  void InferTypes(Scope& scope, const std::vector<std::size_t>& columns) override;
  void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) override;
  bool IsTransactional(const std::string& query) override { return product_->IsTransactional(query); }
  void CheckSnapshot() override { product_->CheckSnapshot(); }
  bool HasWaitingWriter() override { return product_->HasWaitingWriter(); }
  void EndSnapshot() override;
  bool SeesOpenWriters() override { return product_->SeesOpenWriters(); }
  std::string OpenWriters() override { return product_->OpenWriters(); }
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override {
    return product_->HaveEnded(writers, scope, cursor, window);
  }
  std::string Identify(const std::vector<TableName>& tables) override { return product_->Identify(tables); }
  void ExpectWrites(const ExpectedWrites& writes) override { product_->ExpectWrites(writes); }
  void Lock(const std::vector<TableName>& tables, const std::string& part) override;

  // In session_create.cpp.
  void Create(const Table& table, bool shared, const Notify& notify) override;
  std::string Load(const Scope& scope, RowReader& rows) override;
  void Complete(const Table& table, const Notify& notify) override;
  void Discard(const TableName& work) override;
  void AddColumn(const TableName& table, const Column& column) override;

  // In session_apply.cpp.
  std::string BeginWrite(const std::vector<TableName>& tables) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override { return product_->FindSideEffects(); }
  bool SurvivesErrors() const override { return quirks_.has_savepoints; }
  void Rollback() override;
  void Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  struct Backlog;

  void LockFile();
  /// Keeps the tables' definitions as they are, for this transaction.
  void Pin(const std::vector<TableName>& tables);
  /// Commits what was done to work tables.
  void Settle();
  /// Undoes `work` if the server objects to it, and returns the refusal.
  std::optional<Error> Try(const std::function<void()>& work);
  std::optional<std::string> TryRun(const std::string& sql);
  void SetChecks(bool on);
  std::string Definition(const Table& table, const Column& column, const Notify& notify) const;
  void Rename(const TableName& from, const TableName& to);
  void Publish(const std::vector<const Table*>& created, const Notify& notify);

  /// Returns the number of rows affected. Unless `backlog` is null, it takes the rows that the server refuses.
  std::uint64_t Write(const Command& command, RowReader& rows, Backlog* backlog = nullptr);
  /// Tries refused rows again for as long as others get through.
  std::uint64_t WriteInAnyOrder(const Command& command, RowReader& rows);
  std::uint64_t DeleteCopies(const Change& change);
  void AdvanceSequences(const Scope& scope);

  std::unique_ptr<Connection> connection_;
  const OdbcDialect& dialect_;
  const Quirks& quirks_;
  const Database& database_;
  std::unique_ptr<Product> product_;
  bool holds_file_ = false;
  std::vector<std::string> undo_;  // Takes back definitions that a rollback does not.
};

}  // namespace dbsync::odbc
