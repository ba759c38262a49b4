#include "transfer/drivers/odbc/database.h"

#include <mutex>

#include "transfer/drivers/odbc/session.h"

namespace dbsync::drivers::odbc {
namespace {

class OdbcDatabase final : public Database {
 public:
  OdbcDatabase(Endpoint endpoint, Access access) : endpoint_(std::move(endpoint)), access_(std::move(access)) {}

  const Dialect& dialect() const override { return *dialect_; }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    auto connection = std::make_unique<Connection>(endpoint_, access_.write, stop);
    const std::lock_guard lock(mutex_);
    if (!dialect_) RefusePooler(*connection, stop);
    connection->SetUp(endpoint_.init_sql);
    if (!dialect_) dialect_.emplace(*connection);
    return std::make_unique<OdbcSession>(std::move(connection), *dialect_, *this, endpoint_, access_);
  }

  /// ODBC cannot share a snapshot, so more sessions serve only to load new tables.
  Traits traits() const override {
    const Quirks& quirks = dialect_ ? dialect_->quirks() : QuirksOf("");
    return {access_.write && quirks.paging != Paging::kNone, quirks.has_savepoints, !quirks.embedded};
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& /*scope*/, const KeyHashing& /*hashing*/,
                                                std::string& why_not) const override {
    why_not = "ODBC has no way to find changes";
    return nullptr;
  }

 private:
  /// Locks and settings must last from one transaction to the next, and reach no other client. Behind a pooler in
  /// transaction mode, two clients that take turns get the same session, or changing ones.
  void RefusePooler(Connection& first, const std::stop_token& stop) const {
    const auto ask = [](Connection& connection) {
      return connection.Run(std::string(connection.quirks().session_id)).at(0)[0];
    };
    if (first.quirks().session_id.empty()) return;
    std::optional<Connection> second;
    try {
      second.emplace(endpoint_, access_.write, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection) throw;
      return;  // The user may have only one session.
    }
    const std::string own = ask(first);
    const std::string other = ask(*second);
    if (own != other && ask(first) == own && ask(*second) == other) return;
    throw Error(ErrorKind::kConnection, "a pooler in transaction mode, such as PgBouncer, shares this connection",
                "Nothing was changed. Connect to the server itself, or through a pool in session mode.");
  }

  Endpoint endpoint_;
  Access access_;
  std::mutex mutex_;
  std::optional<OdbcDialect> dialect_;  // Set by the first connection, under mutex_.
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<OdbcDatabase>(endpoint, access);
}

}  // namespace dbsync::drivers::odbc
