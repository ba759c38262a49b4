#include "transfer/ports/session_pool.h"

namespace dbsync::inline ports {

SessionPool::SessionPool(std::unique_ptr<Database> database, const Endpoint& endpoint, TaskGroup& tasks,
                         const std::string& side)
    : database_(std::move(database)), endpoint_(endpoint), tasks_(tasks), label_(side + " " + endpoint.Display()) {
  sessions_.push_back(Labelled([&] { return database_->Connect(tasks_.stop()); }));
  Reset();
}

SessionPool::Lease SessionPool::Take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, tasks_.stop(), [&] { return !free_.empty(); });
  ThrowIfStopped(tasks_.stop());
  Session* session = free_.back();
  free_.pop_back();
  return {session, [this](Session* used) {
            // After a failure the session may be in the middle of a stream, and the group is about to stop.
            if (std::uncaught_exceptions() > 0) return;
            const std::lock_guard returning(mutex_);
            free_.push_back(used);
            returned_.notify_one();
          }};
}

void SessionPool::Grow(std::size_t size) {
  const std::size_t old = sessions_.size();
  if (!database_->traits().parallel || size <= old) return;
  sessions_.resize(size);
  tasks_.ForEach(size - old, size, [&](std::size_t index) {
    try {
      sessions_[old + index] = database_->Connect(tasks_.stop());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection) throw;
    }
  });
  std::erase(sessions_, nullptr);
  Reset();
}

void SessionPool::Shrink() {
  sessions_.resize(1);
  Reset();
}

void SessionPool::Close() {
  sessions_.clear();
  Reset();
}

void SessionPool::Reset() {
  const std::lock_guard lock(mutex_);
  free_.clear();
  for (const auto& session : sessions_) free_.push_back(session.get());
}

PoolSnapshot::PoolSnapshot(SessionPool& pool, const std::vector<TableName>& tables,
                           const std::vector<std::string>& queries)
    : pool_(pool) {
  snapshots_[&pool.main()] = pool.Labelled([&] { return pool.main().BeginSnapshot(tables, queries); });
}

void PoolSnapshot::Share() {
  std::vector<Session*> others;
  for (std::size_t i = 1; i < pool_.size(); ++i) others.push_back(pool_.sessions_[i].get());
  auto shared = pool_.Labelled([&] { return Of(pool_.main()).ShareWith(others); });
  if (shared.empty()) pool_.Shrink();
  for (std::size_t i = 0; i < shared.size(); ++i) snapshots_[others[i]] = std::move(shared[i]);
}

void PoolSnapshot::BeginOnOthers(const std::vector<TableName>& tables) {
  for (const auto& session : std::span(pool_.sessions_).subspan(1))
    snapshots_[session.get()] = pool_.Labelled([&] { return session->BeginSnapshot(tables, {}); });
}

void PoolSnapshot::Check() {
  for (const auto& entry : snapshots_) pool_.Labelled([&] { entry.second->Check(); });
}

void PoolSnapshot::End() {
  for (const auto& entry : std::exchange(snapshots_, {})) pool_.Labelled([&] { entry.second->End(); });
}

}  // namespace dbsync::inline ports
