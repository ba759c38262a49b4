#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "transfer/drivers/postgres/connection.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::postgres {

/// Keeps other dbsync runs off some tables, for as long as it and its connection last.
class RunLock {
 public:
  RunLock(Connection& connection, const Endpoint& endpoint, std::stop_token stop)
      : connection_(connection), endpoint_(endpoint), stop_(std::move(stop)) {}

  /// As `Session::Lock`.
  void Take(const Dialect& dialect, const std::vector<TableName>& tables, const std::string& part);
  /// Throws if the lock was lost. Otherwise it lasts at least until the connection's transaction has ended.
  void Confirm();

 private:
  Connection& connection_;
  const Endpoint& endpoint_;
  std::stop_token stop_;
  std::optional<Connection> holder_;  ///< Behind a pooler: its one transaction has the locks.
};

/// A run's share of the server's table of locks. When that is full, every client's statements fail.
class LockBudget {
 public:
  explicit LockBudget(Connection& connection) : connection_(connection) {}

  /// Throws unless there is room to lock the tables with their partitions and indexes, and `more` for each.
  void Reserve(const std::vector<TableName>& tables, std::int64_t more);
  /// Is there room for so many other sessions to take those locks too?
  bool Allows(std::size_t sessions) const;
  /// Follows each step of a long transaction. Throws once that has taken too many locks.
  void Step();

 private:
  /// `count` is a query for the number of locks. Throws if that is over `share` of the table's size.
  void Check(const std::string& count, double share);

  Connection& connection_;
  std::int64_t tables_ = 0;
  std::int64_t locks_ = 0;
  std::int64_t size_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace dbsync::drivers::postgres
