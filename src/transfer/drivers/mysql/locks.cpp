#include "transfer/drivers/mysql/locks.h"

#include <fmt/format.h>

#include <chrono>
#include <thread>
#include <vector>

#include "core/strings.h"
#include "transfer/model/digest.h"
#include "transfer/ports/database.h"

// Named locks cannot be shared. So a part of a run holds a table's own lock only until it has a pass: a lock with its
// connection's id in the name. A whole run keeps the table's lock, and waits until no connection has a pass.

namespace dbsync::mysql {
namespace {

using Tables = std::set<std::string>;

std::string LockName(const std::string& text) { return "'dbsync " + Signature(text) + "'"; }

std::string PassName(const std::string& table, std::string_view id) {
  return fmt::format("concat({}, ' ', {})", LockName(table), id);
}

[[noreturn]] void GiveUp() {
  throw Error(ErrorKind::kData, "another dbsync run is still writing to these tables", "Run again when it has ended.");
}

template <typename Name>
void Take(Connection& connection, const Tables& tables, const Name& name) {
  const std::string calls = Join(tables, " and ", [&](const std::string& table) {
    return fmt::format("get_lock({}, {})", name(table), kLockTimeout.count());
  });
  if (!connection.Run("select " + calls).at(0).Flag(0)) GiveUp();
}

void AwaitParts(Connection& connection, const Tables& tables) {
  const std::string holders =
      "select id from information_schema.processlist where id <> connection_id() and (" +
      Join(tables, " or ", [](const std::string& table) { return "is_used_lock(" + PassName(table, "id") + ")"; }) +
      ")";
  const auto deadline = std::chrono::steady_clock::now() + kLockTimeout;
  while (!connection.Run(holders).empty()) {
    if (std::chrono::steady_clock::now() > deadline) GiveUp();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace

void LockTables(Connection& connection, const Tables& tables, const std::string& part) {
  Take(connection, tables, LockName);
  if (part.empty()) return AwaitParts(connection, tables);
  Take(connection, tables, [](const std::string& table) { return PassName(table, "connection_id()"); });
  connection.Run("select " + Join(tables, " and ",
                                  [](const std::string& table) { return "release_lock(" + LockName(table) + ")"; }));
  Take(connection, tables, [&](const std::string& table) { return LockName(table + part); });
}

}  // namespace dbsync::mysql
