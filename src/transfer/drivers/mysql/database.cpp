#include "transfer/drivers/mysql/database.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/change_detector.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/session.h"

namespace dbsync::drivers::mysql {
namespace {

class MysqlDatabase final : public Database {
 public:
  MysqlDatabase(const Endpoint& endpoint, const Access& access)
      : endpoint_(endpoint), access_(access), catalog_(endpoint, access) {}

  const Dialect& dialect() const override { return dialect_; }
  Traits traits() const override { return {}; }
  LoadStyle StyleOfLoad(std::size_t threads) const override {
    return {.loaders = threads, .most_bytes = kPortionBytes};
  }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    return std::make_unique<MysqlSession>(endpoint_, access_, *this, dialect_, catalog_, stop);
  }

  std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                std::string& /*why_not*/) const override {
    return DetectByChecksum(dialect_, scope, hashing, access_.is_dest);
  }

 private:
  Endpoint endpoint_;
  Access access_;
  MysqlDialect dialect_;
  CatalogReader catalog_;
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<MysqlDatabase>(endpoint, access);
}

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection connection(endpoint, stop);
  const TextRows sessions = connection.Run(fmt::format(
      "select id from information_schema.processlist where is_used_lock(concat('dbsync {} ', id)) = id", mark));
  // A session may end by itself meanwhile.
  for (const TextRow& session : sessions) connection.TryRun(fmt::format("kill {}", session.Number(0)));
}

}  // namespace dbsync::drivers::mysql
