#pragma once

#include <map>
#include <mutex>

#include "transfer/ports/database.h"

// A driver whose tables are in this process. It has snapshots, transactions, unique keys, foreign keys that restrict,
// and one trigger. All cells are text.

namespace dbsync::drivers::memory {

struct StoredTable {
  Table definition;
  std::vector<std::vector<std::optional<std::string>>> rows;  ///< In the order of the definition's columns.
};

using Tables = std::map<std::string, StoredTable>;

/// An endpoint reaches it by its name, for as long as it lives. Touch it only while no session is at work.
struct Server {
  explicit Server(std::string server_name);
  ~Server();

  std::string name;
  std::mutex mutex;  // Guards all below.
  Tables tables;
  std::function<void(Tables&)> trigger;  ///< Runs after each change.
  std::vector<std::string> writes;       ///< Such as "insert 2 orders", also for what was rolled back.
  std::size_t rows_read = 0;
};

/// kInteger or kText.
Type TypeOf(Kind kind);

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access);

}  // namespace dbsync::drivers::memory
