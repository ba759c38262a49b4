#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "core/endpoint.h"
#include "core/error.h"
#include "transfer/drivers/common/socket_breaker.h"
#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"

struct st_mysql;

namespace dbsync::drivers::mysql {

/// What a URL asks of a connection, for libmariadb and Connector/C++ alike.
struct ConnectOptions {
  explicit ConnectOptions(const Endpoint& endpoint);

  std::string socket;
  std::string host;  ///< Empty for a socket, which may be the library's default one.
  unsigned port;
  unsigned timeout;  ///< In seconds.
  std::string ca;
  std::string certificate;
  std::string key;
  bool wants_tls;
  bool requires_tls;
  bool verifies_tls;
};

/// The endpoint's own statements, then one that makes the session independent of the server's defaults.
std::vector<std::string> SessionSettings(const Endpoint& endpoint, Flavour flavour);

ErrorKind Classify(unsigned code);
/// The same for a failure to connect.
ErrorKind ClassifyRefusal(unsigned code);

/// A libmariadb connection, for what Connector/C++ cannot do. Use from one thread at a time.
class Connection {
 public:
  /// Appends the next piece of data; false after the last.
  using Fill = std::function<bool(Buffer&)>;

  Connection(const Endpoint& endpoint, const std::stop_token& stop);

  TextRows Run(const std::string& sql);
  /// Returns how many rows the statement matched. Any warning fails it, as the server has then changed a value,
  /// except one for each of the `blanks` that it gives to enums.
  std::uint64_t Write(const std::string& sql, unsigned blanks = 0);
  /// The same, whatever the warnings.
  std::uint64_t WriteLeniently(const std::string& sql);
  /// Runs a statement that may be refused. Returns the refusal, if there is one.
  std::optional<std::string> TryRun(const std::string& sql);
  /// If `whole`, the stream fails at its end when the server has left out a value for its size.
  std::unique_ptr<RowReader> Stream(const std::string& sql, bool whole);
  std::vector<Column> Describe(const std::string& sql);

  /// As `Write`, for a LOAD DATA LOCAL. Whatever file the server asks for, it gets the bytes of `fill`.
  std::uint64_t LoadData(const std::string& sql, const Fill& fill);

  Flavour flavour() const { return flavour_; }
  const std::string& database() const { return endpoint_.database; }
  bool IsEncrypted() const;
  /// The server's number for the last failure.
  unsigned last_error() const { return last_error_; }
  /// How many statements have been sent to write rows.
  std::uint64_t writes() const { return writes_; }

 private:
  class Reader;
  struct Upload;

  void Send(const std::string& sql);
  void Interrupt();
  void RequireWholeValues(bool computes_large_values);
  [[noreturn]] void Fail(std::string_view sql = {});

  Endpoint endpoint_;
  std::stop_token stop_;
  std::shared_ptr<st_mysql> handle_;
  Flavour flavour_;
  unsigned long id_;
  unsigned last_error_ = 0;
  std::uint64_t writes_ = 0;
  std::atomic<bool> busy_ = false;  ///< The server may be working on a statement.
  std::jthread killer_;
  std::stop_callback<std::function<void()>> on_stop_;
  SocketBreaker breaker_;
};

}  // namespace dbsync::drivers::mysql
