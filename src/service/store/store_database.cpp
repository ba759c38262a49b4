#include "service/store/store_database.h"

#include <random>
#include <utility>

#include "core/error.h"
#include "service/store/migrations.h"

namespace dbsync::service::store {
namespace {

std::int64_t RandomNode() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1, std::int64_t{1} << 62)(device);
}

// Leaves the connection fit for another use, if it can be.
bool RollBack(Connection& connection) {
  try {
    connection.Execute(connection.dialect().roll_back);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

StoreDatabase::StoreDatabase(Endpoint endpoint) : endpoint_(std::move(endpoint)), node_(RandomNode()) {
  Use([](Connection& connection) { Migrate(connection, kStoreVersion); });
}

SqlRows StoreDatabase::Query(std::string_view sql, const SqlArguments& arguments) {
  SqlRows rows;
  Use([&](Connection& connection) { rows = connection.Query(sql, arguments); });
  return rows;
}

void StoreDatabase::Use(const Work& work) {
  try {
    // An idle connection may have been cut since its last use.
    if (!TryOn(Borrow(), work, true)) TryOn(Connect(), work, false);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::kConnection) error.In("store " + endpoint_.Display());
    throw;
  }
}

void StoreDatabase::Transact(const Work& work, Survives survives) {
  Use([&](Connection& connection) {
    const StoreDialect& dialect = connection.dialect();
    connection.Execute(survives == Survives::kKill ? dialect.begin : dialect.begin_durable);
    work(connection);
    connection.Execute("COMMIT");
  });
}

bool StoreDatabase::TryOn(std::unique_ptr<Connection> connection, const Work& work, bool may_retry) {
  const std::uint64_t successes_before = connection->successes();
  try {
    work(*connection);
  } catch (const Error&) {
    // A working connection is kept, for it may be the only one that shows this node as present.
    if (RollBack(*connection)) {
      Return(std::move(connection));
      throw;
    }
    const std::lock_guard lock(mutex_);
    idle_.clear();  // What broke one has broken all.
    if (may_retry && connection->successes() == successes_before) return false;
    throw;
  }
  Return(std::move(connection));
  return true;
}

std::unique_ptr<Connection> StoreDatabase::Borrow() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  return Connect();
}

std::unique_ptr<Connection> StoreDatabase::Connect() const {
  auto connection =
      endpoint_.engine == Engine::kSqlite ? ConnectToSqliteStore(endpoint_) : ConnectToPostgresStore(endpoint_);
  KnownVersion(*connection);
  connection->Join(node_);
  return connection;
}

void StoreDatabase::Return(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
}

}  // namespace dbsync::service::store
