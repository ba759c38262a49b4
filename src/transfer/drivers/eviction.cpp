#include "transfer/drivers/eviction.h"

#include <cstdint>

#include "core/error.h"
#include "transfer/drivers/mysql/eviction.h"
#include "transfer/drivers/postgres/eviction.h"
#include "transfer/model/digest.h"

namespace dbsync {
namespace {

std::uint64_t MarkOf(const std::string& run) { return FastHash("dbsync run " + run) / 2; }

}  // namespace

bool CanEvict(const Endpoint& endpoint) {
  return endpoint.engine == Engine::kPostgres || endpoint.engine == Engine::kMysql;
}

Endpoint Marked(Endpoint endpoint, const std::string& run) {
  if (endpoint.engine == Engine::kPostgres) endpoint.init_sql.push_back(postgres::MarkSession(MarkOf(run)));
  if (endpoint.engine == Engine::kMysql) endpoint.init_sql.push_back(mysql::MarkSession(MarkOf(run)));
  return endpoint;
}

void Evict(const Endpoint& endpoint, const std::string& run, const std::stop_token& stop) {
  try {
    if (endpoint.engine == Engine::kPostgres) postgres::Evict(endpoint, MarkOf(run), stop);
    if (endpoint.engine == Engine::kMysql) mysql::Evict(endpoint, MarkOf(run), stop);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::kData) return;  // They are another user's, and their locks must be waited for.
    error.In("dest " + endpoint.Display());
    throw;
  }
}

}  // namespace dbsync
