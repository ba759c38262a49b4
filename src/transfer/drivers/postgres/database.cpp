#include "transfer/drivers/postgres/database.h"

#include <fmt/format.h>

#include <future>
#include <mutex>

#include "transfer/drivers/postgres/change_detector.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/drivers/postgres/listing.h"
#include "transfer/drivers/postgres/session.h"

namespace dbsync::drivers::postgres {
namespace {

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const Endpoint& endpoint, const Access& access)
      : endpoint_(endpoint), access_(access), lister_(endpoint_, access.stop) {}

  const Dialect& dialect() const override { return dialect_; }
  Traits traits() const override { return {.survives_errors = false}; }

  /// Each loader keeps a reader as busy as itself. One alone writes frozen rows until its first commit.
  LoadStyle StyleOfLoad(std::size_t threads) const override {
    return threads / 2 > 1 ? LoadStyle{.loaders = threads / 2} : LoadStyle{.round_share = 0.75};
  }

  std::unique_ptr<Session> Connect(const std::stop_token& stop) override {
    std::future<void> lister;  // Its connection is made beside the first session's.
    std::call_once(first_, [&] { lister = std::async(std::launch::async, [&] { lister_.Connect(); }); });
    return std::make_unique<PostgresSession>(endpoint_, access_, *this, dialect_, lister_, stop);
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
  std::once_flag first_;
};

}  // namespace

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access) {
  return std::make_unique<PostgresDatabase>(endpoint, access);
}

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection(endpoint, stop)
      .Run(fmt::format("select pg_terminate_backend(pid) from (select pid from pg_locks"
                       " where locktype = 'advisory' and (classid::int8 << 32) + objid::int8 = {}"
                       " union select pid from pg_stat_get_activity(null) where application_name = '{}') marked",
                       mark, MarkedName(mark)));
}

}  // namespace dbsync::drivers::postgres
