#pragma once

#include "transfer/drivers/odbc/loader.h"
#include "transfer/drivers/odbc/product.h"
#include "transfer/drivers/odbc/writer.h"

namespace dbsync::drivers::odbc {

/// In SQLite it is the rest of the run's one transaction, from the savepoint "dbsync_apply" on.
class Transaction final : public ChangeWriter {
 public:
  Transaction(Session& session, Connection& connection, const OdbcDialect& dialect, Loader& loader,
              std::unique_ptr<WriteWatch> watch)
      : session_(session),
        connection_(connection),
        dialect_(dialect),
        quirks_(dialect.quirks()),
        loader_(loader),
        watch_(std::move(watch)) {}
  ~Transaction() override;

  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  void CompleteColumns(const Additions& additions, const Notify& notify) override;
  void AdvanceCounter(const Table& table, const Column& column, std::int64_t last, const Notify& notify) override;
  SideEffects FindSideEffects() override;
  void Rollback() override;
  TransactionIds Commit(const std::vector<const Table*>& created, const Notify& notify) override;

 private:
  Command CommandFor(const Change& change);

  /// Tries refused rows again for as long as others get through, since they may refer to those.
  std::uint64_t WriteInAnyOrder(const Command& command, RowReader& rows);
  std::uint64_t DeleteCopies(const Change& change);
  void AdvanceSequences(const Scope& scope);

  Session& session_;
  Connection& connection_;
  const OdbcDialect& dialect_;
  const Quirks& quirks_;
  Loader& loader_;
  std::unique_ptr<WriteWatch> watch_;  ///< Null for an unknown product.
  std::vector<std::string> undo_;      ///< Takes back definitions that a rollback does not.
};

}  // namespace dbsync::drivers::odbc
