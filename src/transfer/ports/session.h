#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/row.h"
#include "transfer/model/sql_text.h"
#include "transfer/ports/catalog.h"
#include "transfer/ports/dialect.h"
#include "transfer/ports/writers.h"

namespace dbsync::inline ports {

class Session;

/// The other clients' transactions that were open when a snapshot was taken. A cursor must wait for them.
class OpenWriters {
 public:
  virtual ~OpenWriters() = default;

  /// False if a row may be on its way in a transaction that `HaveEnded` cannot see, as on a replica.
  virtual bool AreAllVisible() = 0;

  /// Names them, for `HaveEnded` in this run or a later one.
  virtual std::string Encode() = 0;

  /// True if those transactions can no longer add to the scope's rows that meet `window`, whose bounds are on `cursor`.
  virtual bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                         const std::string& window) = 0;
};

/// While it lasts, all that its session reads is one state. Dropping it without `End` leaves that to the session's end.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// False if the query reads a table that has no snapshots.
  virtual bool Covers(const std::string& query) = 0;

  /// Throws a transient error if a change that snapshots do not hide, such as a TRUNCATE, may have reached what was
  /// read.
  virtual void Check() = 0;

  /// True if a writer may be waiting for this process, on an engine where a new snapshot overtakes it.
  virtual bool BlocksWriter() = 0;

  /// Null if the engine cannot tell of them.
  virtual OpenWriters* open_writers() = 0;

  /// For each of `others` a snapshot of the same state, or none if that cannot be proved. It may move this one, which
  /// must not have been read from, to a later state.
  virtual std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& others) = 0;

  virtual void End() = 0;
};

/// Shares out a table into slices, each of which is cheap to read on its own.
struct Cuts {
  Column column;
  std::vector<std::string> bounds;  ///< Rising literals. Each ends a slice and starts the next.

  std::size_t size() const { return bounds.size() + 1; }
};

/// The destination's tables that a run may write.
struct LockRequest {
  std::vector<TableName> tables;
  std::string part;                 ///< Runs with different parts share the tables. An empty one stands for all.
  std::vector<TableName> deleting;  ///< The run deletes rows of these.
  std::vector<TableName> keeping;   ///< These may hold rows that the source has no say in.
};

/// One connection. Use from one thread at a time. Ending it rolls back what is not committed.
/// Every call, also on what it returns, throws `Error` on failure, and soon after a stop.
class Session {
 public:
  virtual ~Session() = default;

  virtual Catalog& catalog() = 0;
  virtual BulkLoader& loader() = 0;

  /// Streams a query whose columns are made by `Dialect::Readable`. The session can do nothing else until the
  /// reader has reached its end, and nothing at all if the reader is dropped before.
  virtual std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) = 0;

  /// `Read` for the scope's rows that meet `condition`. `scope` must outlive the reader.
  virtual std::unique_ptr<RowReader> Scan(const Dialect& dialect, const Scope& scope, std::string_view condition) {
    return Read(dialect.Select(scope, scope.columns, condition), scope.columns);
  }

  /// Cuts a stored table near these rising shares of it, or at fewer places if it cannot.
  virtual Cuts Cut(const Scope& scope, const std::vector<double>& shares) = 0;

  /// `tables` keep their definitions while it lasts. So does what `queries` read, which are the contract's and may be
  /// wrong: their errors are left for later calls to report.
  virtual std::unique_ptr<Snapshot> BeginSnapshot(const std::vector<TableName>& tables,
                                                  const std::vector<std::string>& queries) = 0;

  /// Waits until no other dbsync run has the tables, then keeps them until the session ends.
  virtual void Lock(const LockRequest& request) = 0;

  virtual std::unique_ptr<ChangeWriter> BeginWrite(const WriteRequest& request) = 0;
};

/// Reads all rows of a short query.
RowBatch ReadAll(Session& session, const std::string& sql, const std::vector<Column>& columns);

}  // namespace dbsync::inline ports
