#include "transfer/drivers/postgres/eviction.h"

#include <fmt/format.h>

#include "transfer/drivers/postgres/connection.h"

namespace dbsync::postgres {

std::string MarkSession(std::uint64_t mark) { return fmt::format("select pg_advisory_lock_shared({})", mark); }

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection(endpoint, stop)
      .Run(fmt::format("select pg_terminate_backend(pid) from pg_locks"
                       " where locktype = 'advisory' and (classid::int8 << 32) + objid::int8 = {}",
                       mark));
}

}  // namespace dbsync::postgres
