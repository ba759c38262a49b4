#include "transfer/drivers/postgres/eviction.h"

#include <fmt/format.h>

#include "transfer/drivers/postgres/connection.h"

namespace dbsync::postgres {

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection(endpoint, stop)
      .Run(fmt::format("select pg_terminate_backend(pid) from (select pid from pg_locks"
                       " where locktype = 'advisory' and (classid::int8 << 32) + objid::int8 = {}"
                       " union select pid from pg_stat_get_activity(null) where application_name = '{}') marked",
                       mark, MarkedName(mark)));
}

}  // namespace dbsync::postgres
