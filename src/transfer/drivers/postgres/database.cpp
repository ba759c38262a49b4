#include "transfer/drivers/postgres/database.h"

#include "transfer/drivers/postgres/change_detector.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/grants.h"
#include "transfer/drivers/postgres/listing.h"
#include "transfer/drivers/postgres/session.h"

namespace dbsync::postgres {
namespace {

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const Endpoint& endpoint, const Access& access)
      : endpoint_(endpoint), access_(access), lister_(endpoint_, access.stop) {}

  const Dialect& dialect() const override { return dialect_; }
  bool IsParallel() const override { return true; }
  /// Each loader keeps a reader as busy as itself. One alone writes frozen rows until its first commit.
  LoadStyle StyleOfLoad(std::size_t threads) const override {
    return threads / 2 > 1 ? LoadStyle{.loaders = threads / 2} : LoadStyle{.round_share = 0.75};
  }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    // A run can do without further sessions, and a pool's backends may all be its own.
    const std::chrono::seconds patience = is_pooled_ ? std::chrono::seconds(1) : kConnectTimeout;
    return std::make_unique<PostgresSession>(endpoint_, access_, *this, lister_, stop, patience);
  }

  void Prepare() override { lister_.Prepare(); }

  Listing List(Session& session, const std::vector<std::string>& /*schemas*/) override {
    Connection& connection = ConnectionOf(session);
    is_pooled_ = connection.IsPooled();
    dialect_.SetEncoding(connection.encoding());
    return lister_.List(connection);
  }

  std::vector<Table> Describe(Session& session, const std::vector<TableName>& tables) override {
    return AsPostgres(session).catalog().Describe(tables);
  }

  std::vector<std::string> MissingGrants(Session& session, const std::vector<TableUse>& uses) override {
    return FindMissingGrants(ConnectionOf(session), dialect_, uses);
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                std::string& why_not) const override {
    if (!lister_.FactsOf(scope.table.name).whole) {
      why_not = "only a user with SELECT on the whole table may read its row versions";
      return nullptr;
    }
    return DetectByVersion(dialect_, scope, hashing, why_not);
  }

 private:
  Endpoint endpoint_;
  Access access_;
  PostgresDialect dialect_;
  Lister lister_;
  bool is_pooled_ = false;
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<PostgresDatabase>(endpoint, access);
}

}  // namespace dbsync::postgres
