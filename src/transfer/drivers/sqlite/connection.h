#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/model/row.h"
#include "transfer/model/value.h"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace dbsync::drivers::sqlite {

/// It points into `value`.
Value ValueOf(sqlite3_value* value);

/// Use from one thread at a time.
class Connection {
 public:
  Connection(const std::string& path, bool write, std::stop_token stop);
  Connection(const Connection&) = delete;

  /// Runs one statement.
  TextRows Run(const std::string& sql);
  /// Runs a statement that may be refused. Returns the refusal, if there is one.
  std::optional<std::string> TryRun(const std::string& sql);

  /// Whether statements wait for other connections' locks. Inside a write transaction only a full cache needs one,
  /// and without it the cache just grows.
  void SetPatient(bool patient) { patient_ = patient; }

  sqlite3* handle() const { return handle_.get(); }
  [[noreturn]] void Fail() const;

  /// Throws if a statement has compared by a collation that is not there.
  void CheckCollations() const;

 private:
  struct StandIn {
    std::string name;
    Connection* connection = nullptr;
  };

  bool KeepWaiting(int attempts);
  void StandInForCollation(const char* name);

  std::stop_token stop_;
  bool patient_ = true;
  std::deque<StandIn> stand_ins_;
  std::string missed_collation_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// A prepared statement. As a reader it gives the rows of a query.
class Statement final : public RowReader {
 public:
  Statement(Connection& connection, const std::string& sql);

  bool Next(RowBatch& batch) override;
  /// False at the end.
  bool Step();

  /// Binds the row's first `count` cells, after `skip` other parameters. They must last until `Execute`.
  void Bind(Row row, std::size_t count, std::size_t skip = 0);
  /// Returns how many rows it changed.
  std::uint64_t Execute();

  sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  Connection& connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  bool ended_ = false;
};

}  // namespace dbsync::drivers::sqlite
