#pragma once

#include "transfer/drivers/sqlite/connection.h"
#include "transfer/ports/dialect.h"
#include "transfer/ports/writers.h"

namespace dbsync::drivers::sqlite {

/// Makes and fills new tables inside the run's one transaction, so that it never commits and leaves nothing behind.
class Loader final : public BulkLoader {
 public:
  Loader(Connection& connection, const Dialect& dialect) : connection_(connection), dialect_(dialect) {}

  void Create(const Table& table, bool shared, const Notify& notify) override;
  TransactionIds Load(const Scope& work, RowReader& rows, const std::function<void()>& before_commit) override;
  void Complete(const Table& table, const Notify& notify) override;
  void AwaitWriters(const TableName& /*work*/) override {}
  void Discard(const TableName& /*work*/) override {}

  std::string Definition(const Column& column) const;
  void AdvanceCounter(const TableName& table, std::int64_t last);

 private:
  Connection& connection_;
  const Dialect& dialect_;
};

}  // namespace dbsync::drivers::sqlite
