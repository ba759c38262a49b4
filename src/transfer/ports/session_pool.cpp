#include "transfer/ports/session_pool.h"

#include <utility>

#include "transfer/ports/cuts.h"

namespace dbsync {

SessionPool::SessionPool(Database& database, TaskGroup& tasks, std::string label)
    : database_(database), tasks_(tasks), label_(std::move(label)) {
  sessions_.push_back(Labelled([&] { return database_.Connect(tasks_.stop()); }));
  Reset();
}

SessionPool::Lease SessionPool::Take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, tasks_.stop(), [&] { return !free_.empty(); });
  ThrowIfStopped(tasks_.stop());
  Session* session = free_.back();
  free_.pop_back();
  return {session, [this](Session* used) {
            // After a failure the session may be in the middle of a stream, and the tasks is about to stop.
            if (std::uncaught_exceptions() > 0) return;
            const std::lock_guard returning(mutex_);
            free_.push_back(used);
            returned_.notify_one();
          }};
}

void SessionPool::Grow(std::size_t size) {
  const std::size_t old = sessions_.size();
  if (!database_.IsParallel() || size <= old) return;
  sessions_.resize(size);
  tasks_.ForEach(size - old, size, [&](std::size_t index) {
    try {
      sessions_[old + index] = database_.Connect(tasks_.stop());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection) throw;
    }
  });
  std::erase(sessions_, nullptr);
  Reset();
}

void SessionPool::ShareSnapshot(const std::vector<TableName>& tables) {
  std::vector<Session*> others;
  for (std::size_t i = 1; i < sessions_.size(); ++i) others.push_back(sessions_[i].get());
  if (!Labelled([&] { return main().ShareSnapshot(others, tables); })) Shrink();
}

void SessionPool::BeginSnapshots(const std::vector<TableName>& tables) {
  for (const auto& session : sessions_) Labelled([&] { session->BeginSnapshot(tables, {}); });
}

void SessionPool::CheckSnapshot() {
  for (const auto& session : sessions_) Labelled([&] { session->CheckSnapshot(); });
}

void SessionPool::EndSnapshot() {
  for (const auto& session : sessions_) Labelled([&] { session->EndSnapshot(); });
}

std::vector<std::string> SessionPool::Slices(const Scope& scope) {
  if (size() == 1 || !scope.table.stored || scope.table.bytes < kLargeTableBytes) return {""};
  std::vector<double> shares;
  for (std::size_t i = 1; i < size(); ++i) shares.push_back(static_cast<double>(i) / static_cast<double>(size()));
  const Cuts cuts = Labelled([&] { return Take()->Cut(scope, shares); });
  std::vector<std::string> slices;
  for (std::size_t i = 0; i < cuts.size(); ++i) slices.push_back(Between(dialect(), cuts, i, i + 1));
  return slices;
}

void SessionPool::ForEachSlice(const Scope& scope, const std::string& part,
                               const std::function<void(Session&, const std::string&)>& work) {
  const std::vector<std::string> slices = Slices(scope);
  tasks_.ForEach(slices.size(), size(), [&](std::size_t i) {
    Labelled([&] { work(*Take(), AllOf({part, slices[i]})); });
  });
}

RowBatch SessionPool::Fetch(const std::string& sql, const std::vector<Column>& columns) {
  return Labelled([&] { return ReadAll(*Take(), sql, columns); });
}

bool SessionPool::HasRows(const Scope& scope, std::string_view condition) {
  const std::vector<Column> first = {scope.columns.front()};
  return !Fetch(dialect().Select(scope, first, condition) + dialect().OneRow(0), first).empty();
}

std::int64_t SessionPool::Count(const Scope& scope, std::string_view condition) {
  const Column count = dialect().CountOfRows();
  Buffer scratch;
  return dialect()
      .Decode((*Fetch(dialect().Select(scope, {count}, condition), {count}).begin()).Take(), count.type, scratch)
      .integer;
}

void SessionPool::Read(const Scope& scope, std::string_view condition, const std::function<void(RowBatch&)>& take) {
  const Lease session = Take();
  const auto reader = Labelled([&] { return session->Scan(dialect(), scope, condition); });
  for (RowBatch batch; Labelled([&] { return reader->Next(batch); }); ThrowIfStopped(tasks_.stop())) take(batch);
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

}  // namespace dbsync
