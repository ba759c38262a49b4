#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "core/endpoint.h"
#include "service/store/connection.h"

namespace dbsync::service::store {

/// The store's database at the current version, behind a pool of connections. Any thread may call any method.
/// Failures throw a connection error that names the store.
class StoreDatabase {
 public:
  using Work = std::function<void(Connection&)>;
  enum class Survives { kKill, kPowerLoss };

  /// Creates or migrates the tables. Refuses, untouched, a store that a newer dbsync has written.
  explicit StoreDatabase(Endpoint endpoint);

  /// Runs one statement on its own.
  SqlRows Query(std::string_view sql, const SqlArguments& arguments = {});

  /// Lends a connection to `work`.
  void Use(const Work& work);

  /// Runs `work` in a transaction, which rolls back if it throws.
  void Transact(const Work& work, Survives survives = Survives::kKill);

  /// A new connection, outside the pool.
  std::unique_ptr<Connection> Connect() const;

  const Endpoint& endpoint() const { return endpoint_; }

  /// The number by which others know that this process is present.
  std::int64_t node() const { return node_; }

 private:
  /// Returns false, rather than throw, if it `may_retry` and the connection was broken before `work` did anything.
  bool TryOn(std::unique_ptr<Connection> connection, const Work& work, bool may_retry);
  std::unique_ptr<Connection> Borrow();
  void Return(std::unique_ptr<Connection> connection);

  const Endpoint endpoint_;
  const std::int64_t node_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;  // Guarded by mutex_.
};

}  // namespace dbsync::service::store
