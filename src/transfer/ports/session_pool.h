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
#include "transfer/model/table_plan.h"
#include "transfer/ports/database.h"
#include "transfer/ports/redactor.h"

namespace dbsync::inline ports {

/// The sessions of one side, lent to one thread each. Growing and shrinking need all leases back.
class SessionPool {
 public:
  using Lease = std::unique_ptr<Session, std::function<void(Session*)>>;

  /// Connects the first session. `side` names it in errors. `endpoint` must outlive the pool.
  SessionPool(std::unique_ptr<Database> database, const Endpoint& endpoint, TaskGroup& tasks, const std::string& side);

  /// Waits for a free session.
  Lease Take();

  /// Connects more sessions, up to `size` in all. A server that refuses them leaves the pool smaller.
  void Grow(std::size_t size);

  /// From now on, the server's errors pass through `redactor`.
  void HideValues(std::shared_ptr<const Redactor> redactor) { redactor_ = std::move(redactor); }
  /// Keeps the main session alone.
  void Shrink();
  /// Ends all sessions.
  void Close();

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
  Database& database() const { return *database_; }
  const Endpoint& endpoint() const { return endpoint_; }
  TaskGroup& tasks() const { return tasks_; }
  const Dialect& dialect() const { return database_->dialect(); }
  std::size_t size() const { return sessions_.size(); }

 private:
  friend class PoolSnapshot;

  void Reset();

  std::unique_ptr<Database> database_;
  const Endpoint& endpoint_;
  TaskGroup& tasks_;
  std::string label_;
  std::shared_ptr<const Redactor> redactor_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::mutex mutex_;
  std::condition_variable_any returned_;
  std::vector<Session*> free_;  // Guarded by mutex_.
};

/// One state of a side, for all sessions of its pool. Its methods need all leases back, but for `Of`.
class PoolSnapshot {
 public:
  /// Begins on the main session. The arguments are those of `Session::BeginSnapshot`.
  PoolSnapshot(SessionPool& pool, const std::vector<TableName>& tables, const std::vector<std::string>& queries);

  /// Gives the other sessions the same state. If they cannot have it, the pool is left with the main one.
  void Share();

  /// Gives each of them a snapshot of its own, which will do for tables that nobody else writes to.
  void BeginOnOthers(const std::vector<TableName>& tables);

  /// Throws a transient error if what the sessions have read may not be one state.
  void Check();
  void End();

  Snapshot& Of(const Session& session) const { return *snapshots_.at(&session); }

 private:
  SessionPool& pool_;
  std::map<const Session*, std::unique_ptr<Snapshot>> snapshots_;
};

/// The two databases of a run, and the threads that work on them.
struct Sides {
  SessionPool& source;
  SessionPool& dest;
  TaskGroup& tasks;
};

/// The same, for one planned table.
struct TableSides : Sides {
  const TablePlan& plan;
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

}  // namespace dbsync::inline ports
