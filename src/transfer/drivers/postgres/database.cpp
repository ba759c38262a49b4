#include "transfer/drivers/postgres/database.h"

#include "transfer/drivers/postgres/catalog.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/session.h"
#include "transfer/drivers/postgres/tracker.h"

namespace dbsync::postgres {
namespace {

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const Endpoint& endpoint, const Access& access)
      : endpoint_(endpoint), access_(access), catalog_(endpoint, access.stop) {}

  const Dialect& dialect() const override { return dialect_; }
  bool IsParallel() const override { return true; }
  /// Each loader keeps a reader as busy as itself. One alone writes frozen rows until its first commit.
  LoadStyle StyleOfLoad(std::size_t threads) const override {
    return threads / 2 > 1 ? LoadStyle{.loaders = threads / 2} : LoadStyle{.round_share = 0.75};
  }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    return std::make_unique<PostgresSession>(endpoint_, access_, *this, catalog_, stop);
  }

  void Prepare() override { catalog_.Prepare(); }

  Listing List(Session& session, const std::vector<std::string>& /*schemas*/) override {
    dialect_.SetUtf8(ConnectionOf(session).IsUtf8());
    return catalog_.List();
  }

  std::vector<Table> Describe(Session& /*session*/, const std::vector<TableName>& tables) override {
    return catalog_.Describe(tables);
  }

  std::unique_ptr<Tracker> Track(const Scope& scope, const Slotting& slotting, std::string& why_not) const override {
    return TrackVersions(dialect_, scope, slotting, why_not);
  }

 private:
  Endpoint endpoint_;
  Access access_;
  PostgresDialect dialect_;
  Catalog catalog_;
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<PostgresDatabase>(endpoint, access);
}

}  // namespace dbsync::postgres
