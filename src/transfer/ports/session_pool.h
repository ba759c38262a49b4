#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/task_group.h"
#include "transfer/drivers/driver.h"
#include "transfer/ports/redactor.h"

namespace dbsync {

/// The sessions of one side, lent to one thread each. Growing and shrinking need all leases back.
class SessionPool {
 public:
  using Lease = std::unique_ptr<Session, std::function<void(Session*)>>;

  /// Connects the first session. `label` names the side in errors.
  SessionPool(Database& database, TaskGroup& tasks, std::string label);

  /// Waits for a free session.
  Lease Take();

  /// Connects more sessions, up to `size` in all. A server that refuses them leaves the pool smaller.
  void Grow(std::size_t size);
  /// Keeps only the sessions that can see the first one's snapshot.
  void ShareSnapshot(const std::vector<TableName>& tables);
  /// Gives each session a snapshot of its own, for tables that nobody else writes to.
  void BeginSnapshots(const std::vector<TableName>& tables);
  /// Throws a transient error if what the sessions have read may not be one state.
  void CheckSnapshot();

  void EndSnapshot();

  /// From now on, the server's errors pass through `redactor`.
  void HideValues(std::shared_ptr<const Redactor> redactor) { redactor_ = std::move(redactor); }
  /// Keeps the main session alone.
  void Shrink();
  /// Ends all sessions.
  void Close();

  /// Calls `work` for each slice of the scope's rows that meet `part`, each on a thread and a session of its own.
  void ForEachSlice(const Scope& scope, const std::string& part,
                    const std::function<void(Session&, const std::string& slice)>& work);
  /// Conditions that share out the scope among the sessions. A small table has one.
  std::vector<std::string> Slices(const Scope& scope);

  /// Reads all rows of a short query on a free session.
  RowBatch Fetch(const std::string& sql, const std::vector<Column>& columns);

  /// Does the scope have a row that meets `condition`?
  bool HasRows(const Scope& scope, std::string_view condition = {});

  std::int64_t Count(const Scope& scope, std::string_view condition);

  /// Streams the rows that meet `condition` on a free session. `take` may change the batch that it gets.
  void Read(const Scope& scope, std::string_view condition, const std::function<void(RowBatch&)>& take);

  /// Runs `call`, and names this side in its error, unless that comes from elsewhere and names a side.
  template <typename Call>
  auto Labelled(const Call& call) const {
    try {
      return call();
    } catch (Error& error) {
      if (redactor_ != nullptr && error.is_from_server()) error = redactor_->Redact(error);
      if (!error.is_placed()) error.In(label_).Placed();
      throw;
    }
  }

  /// The session that holds the locks and writes. Use it only while no lease is out.
  Session& main() { return *sessions_.front(); }
  Database& database() const { return database_; }
  const Dialect& dialect() const { return database_.dialect(); }
  std::size_t size() const { return sessions_.size(); }

 private:
  void Reset();

  Database& database_;
  TaskGroup& tasks_;
  std::string label_;
  std::shared_ptr<const Redactor> redactor_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::mutex mutex_;
  std::condition_variable_any returned_;
  std::vector<Session*> free_;  // Guarded by mutex_.
};

/// Runs `call`, and names the table in its error, unless that starts with it.
template <typename Call>
void Labelled(const std::string& table, const Call& call) {
  try {
    call();
  } catch (Error& error) {
    const std::string& cause = error.cause();
    if (!cause.starts_with(table + ".") && !cause.starts_with(table + ":") && !cause.starts_with(table + " at "))
      error.In(table);
    throw;
  }
}

/// Tables of at least this size are worth more than one thread.
inline constexpr std::int64_t kLargeTableBytes = std::int64_t{4} << 20U;

}  // namespace dbsync
