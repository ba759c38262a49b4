#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/endpoint.h"
#include "transfer/drivers/common/socket_breaker.h"
#include "transfer/drivers/common/text_rows.h"
#include "transfer/model/row.h"
#include "transfer/ports/database.h"

struct pg_conn;
struct pg_result;

namespace dbsync::drivers::postgres {

inline constexpr std::string_view kReadCommitted = "isolation level read committed";

/// libpq's keywords for the endpoint.
std::string ConnectionString(const Endpoint& endpoint);

/// A libpq connection, for what libpqxx cannot do. Use from one thread at a time.
///
/// A pooler may give a backend to another client whenever no transaction is open. So behind one, settings last for a
/// transaction alone, and the message that ends a transaction opens an empty one. The connection thus keeps its
/// backend, and has to wait for one only at the start.
class Connection {
 public:
  /// Waits for a pooler's backend no longer than `patience`.
  Connection(const Endpoint& endpoint, const std::stop_token& stop, std::chrono::seconds patience = kConnectTimeout);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Starts a transaction with `sql`, and returns what `RunEach` would. `before` gets a transaction of its own.
  std::vector<TextRows> Begin(const std::string& sql, std::string_view mode = kReadCommitted,
                              const std::string& before = {});
  void Commit() { End("commit"); }
  void Rollback() { End("rollback"); }
  /// Until the transaction ends, a lock timeout is a transient error.
  void RetryOnLockTimeout() { retries_locks_ = true; }

  /// Runs one or more statements, and returns the rows of each query among them.
  std::vector<TextRows> RunEach(const std::string& sql);
  /// The same with pg_catalog alone for a search path, so that the server qualifies every other name that it prints.
  std::vector<TextRows> Inspect(const std::string& sql);
  /// Runs one or more statements, and returns the last query's rows.
  TextRows Run(const std::string& sql);
  /// Inside a transaction, runs statements and returns how many rows the last one affected.
  std::uint64_t Affect(const std::string& sql);
  /// Inside a transaction, runs statements that may be refused. Returns the refusal, if there is one.
  std::optional<std::string> TryRun(const std::string& sql);

  /// Inside a transaction, has the server parse a query, which locks what that names.
  void Parse(const std::string& query);

  struct Field {
    std::string name;
    std::int64_t oid = 0;
    int modifier = -1;
  };
  std::vector<Field> Fields(const std::string& query);

  /// Streams the rows of a query with `columns` columns.
  std::unique_ptr<RowReader> CopyOut(const std::string& query, std::size_t columns);
  /// Runs a COPY FROM STDIN. `fill` appends the next piece of the data, and returns false after the last.
  /// Returns how many rows the server took.
  std::uint64_t CopyIn(const std::string& statement, const std::function<bool(Buffer&)>& fill);

  int version() const;
  std::string encoding() const;
  bool IsPooled() const { return !local_settings_.empty(); }

 private:
  class CopyReader;
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  /// Makes dbsync's settings, unless the backend is a pooler's: then it returns false.
  bool Configure(const std::string& marking, bool watch_client, std::chrono::seconds patience);
  void KeepBackend(std::chrono::seconds patience);
  std::string Opening(std::string_view mode) const;
  /// Opens the empty transaction.
  std::string Resting() const;
  void End(const std::string& verb);
  /// Behind a pooler, gives a call that is in no transaction one of its own. True if it has.
  bool BeginIfNeeded();
  std::vector<TextRows> Exchange(const std::string& sql, std::optional<std::chrono::seconds> patience = {});
  bool AwaitAnswer(std::chrono::seconds patience) const;
  Result Check(pg_result* result);
  Result FinishCopy();
  [[noreturn]] void Fail(const pg_result* result) const;

  std::stop_token stop_;
  std::string options_;  ///< libpq's, which a pooler may refuse or drop.
  std::shared_ptr<pg_conn> handle_;
  SocketBreaker breaker_;
  std::string local_settings_;
  bool in_transaction_ = false;  ///< The empty one does not count.
  bool retries_locks_ = false;
};

/// Checks one message of a binary COPY, and returns its row; nullopt for the trailer.
std::optional<Row> ParseCopyMessage(std::string_view message, bool first, std::size_t columns);

/// A session carries its endpoint's mark as an advisory lock or, behind a pooler, as this application name.
inline std::string MarkedName(std::uint64_t mark) { return "dbsync " + std::to_string(mark); }

}  // namespace dbsync::drivers::postgres
