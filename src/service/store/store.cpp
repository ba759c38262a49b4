#include "service/store/store.h"

#include <filesystem>

#include "core/error.h"
#include "service/support/variable.h"

namespace dbsync::service::store {
namespace {

using support::Variable;

namespace fs = std::filesystem;

fs::path StateFolder() {
  if (fs::path state = Variable("XDG_STATE_HOME"); state.is_absolute()) return state;
  return fs::absolute(fs::path(Variable("HOME")) / ".local/state");
}

}  // namespace

Endpoint LocateStore(const std::string& url) {
  const std::string named = url.empty() ? Variable("DBSYNC_STORE") : url;
  if (named.empty()) return {.engine = Engine::kSqlite, .database = StateFolder() / "dbsync/store.db"};
  try {
    Endpoint endpoint = ParseEndpoint(named, fs::current_path());
    if (endpoint.engine == Engine::kSqlite || endpoint.engine == Engine::kPostgres) return endpoint;
    throw Error(ErrorKind::kContract, "it must be a SQLite or PostgreSQL database",
                "Write sqlite:PATH or postgres://...");
  } catch (Error& error) {
    error.In("store");
    throw;
  }
}

Store::Store(const Endpoint& endpoint, const StoreOptions& options)
    : clock_(options.clock),
      is_optional_(options.is_optional),
      database_(endpoint),
      cipher_(options.key, endpoint.engine == Engine::kSqlite ? endpoint.database + "-key" : ""),
      recorder_(options.rules, database_.node(), cipher_),
      memory_(database_, best_effort_, clock_) {}

bool Store::Record(const StoreDatabase::Work& work) {
  if (is_optional_) return best_effort_.Try([&] { database_.Transact(work); });
  database_.Transact(work);
  return true;
}

}  // namespace dbsync::service::store
