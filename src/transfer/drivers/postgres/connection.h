#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/endpoint.h"
#include "core/error.h"
#include "transfer/drivers/socket_breaker.h"
#include "transfer/drivers/text_rows.h"
#include "transfer/values/row.h"

struct pg_conn;
struct pg_result;

namespace dbsync::postgres {

/// libpq's keywords for the endpoint.
std::string ConnectionString(const Endpoint& endpoint);

/// Runs the endpoint's own statements, then makes the session independent of the server's defaults.
std::string SessionSettings(const Endpoint& endpoint);

ErrorKind Classify(std::string_view sqlstate);

/// A libpq connection, for what libpqxx cannot do. Use from one thread at a time.
class Connection {
 public:
  Connection(const Endpoint& endpoint, const std::stop_token& stop);

  /// Runs one or more statements, and returns the last one's rows.
  TextRows Run(const std::string& sql);
  /// The same, but returns how many rows the last one affected.
  std::uint64_t Affect(const std::string& sql);
  /// Inside a transaction, runs statements that may be refused. Returns the objection, if there is one.
  std::optional<std::string> Attempt(const std::string& sql);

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
  bool IsUtf8() const;

 private:
  class CopyReader;
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  Result Check(pg_result* result);
  Result FinishCopy();
  [[noreturn]] void Fail(const pg_result* result) const;

  std::stop_token stop_;
  std::shared_ptr<pg_conn> handle_;
  SocketBreaker breaker_;
};

/// Checks one message of a binary COPY, and returns its row; nullopt for the trailer.
std::optional<Row> ParseCopyMessage(std::string_view message, bool first, std::size_t columns);

}  // namespace dbsync::postgres
