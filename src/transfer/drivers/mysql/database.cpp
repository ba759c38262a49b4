#include "transfer/drivers/mysql/database.h"

#include "core/strings.h"
#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/change_detector.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"
#include "transfer/drivers/mysql/side_effects.h"

namespace dbsync::mysql {
namespace {

class MysqlDatabase final : public Database {
 public:
  MysqlDatabase(const Endpoint& endpoint, const Access& access)
      : endpoint_(endpoint), access_(access), catalog_(endpoint, access) {}

  const Dialect& dialect() const override { return dialect_; }
  bool IsParallel() const override { return true; }
  LoadStyle StyleOfLoad(std::size_t threads) const override {
    return {.loaders = threads, .most_bytes = kPortionBytes};
  }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    return std::make_unique<MysqlSession>(endpoint_, access_, *this, catalog_, stop);
  }

  Listing List(Session& session, const std::vector<std::string>& schemas) override {
    Connection& connection = ConnectionOf(session);
    dialect_.SetFlavour(connection.flavour());
    return catalog_.List(connection.flavour(), connection.IsEncrypted(), schemas);
  }

  std::vector<Table> Describe(Session& /*session*/, const std::vector<TableName>& tables) override {
    return catalog_.Describe(tables);
  }

  std::vector<std::string> MissingGrants(Session& session, const std::vector<TableUse>& uses) override {
    const Grants& grants = catalog_.grants();
    std::vector<std::string> missing = grants.Missing(uses);
    Connection& connection = ConnectionOf(session);
    if (!grants.SeesAllForeignKeys() && std::ranges::any_of(uses, std::mem_fn(&TableUse::watch_cascades)) &&
        connection.flavour() == Flavour::kMysql && !CountsCascades(connection))
      missing.push_back(grants.Statement("PROCESS", {}));
    return missing;
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                std::string& /*why_not*/) const override {
    return DetectByChecksum(dialect_, scope, hashing, access_.is_dest);
  }

 private:
  Endpoint endpoint_;
  Access access_;
  MysqlDialect dialect_;
  Catalog catalog_;
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<MysqlDatabase>(endpoint, access);
}

}  // namespace dbsync::mysql
