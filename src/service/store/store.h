#pragma once

#include <functional>
#include <string>

#include "core/endpoint.h"
#include "core/time.h"
#include "service/store/best_effort.h"
#include "service/store/cipher.h"
#include "service/store/run_recorder.h"
#include "service/store/store_database.h"
#include "service/store/stored_memory.h"

namespace dbsync::service::store {

/// The store that `url` names; if that is empty, DBSYNC_STORE, else a file under $XDG_STATE_HOME/dbsync.
/// Throws a contract error for a URL that cannot be a store.
Endpoint LocateStore(const std::string& url);

struct StoreOptions {
  RunRecorder::Rules rules;
  std::string key;  ///< DBSYNC_STORE_KEY. Without it, a SQLite store gets a key file beside it.
  Clock clock = SystemNow;
  bool is_optional = false;  ///< Runs go on when it fails, as those of the command line do.
};

/// dbsync's own state: the engine's cache, runs, schedules and hooks. Any number of threads and processes share it.
class Store {
 public:
  /// Throws a connection error.
  explicit Store(const Endpoint& endpoint, const StoreOptions& options = {});

  StoreDatabase& database() { return database_; }
  Cipher& cipher() { return cipher_; }
  const RunRecorder& recorder() const { return recorder_; }
  Memory& memory() { return memory_; }
  Time Now() const { return clock_(); }

  /// Runs `work` in a transaction. If that fails, an optional store returns false and any other throws.
  bool Record(const StoreDatabase::Work& work);

 private:
  const Clock clock_;
  const bool is_optional_;
  StoreDatabase database_;
  Cipher cipher_;
  RunRecorder recorder_;
  BestEffort best_effort_;
  StoredMemory memory_;
};

}  // namespace dbsync::service::store
