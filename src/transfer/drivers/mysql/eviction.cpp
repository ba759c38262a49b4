#include "transfer/drivers/mysql/eviction.h"

#include <fmt/format.h>

#include "transfer/drivers/mysql/connection.h"

namespace dbsync::mysql {

// These locks cannot be shared, so each session takes one with its own id in the name.
std::string MarkSession(std::uint64_t mark) {
  return fmt::format("select get_lock(concat('dbsync {} ', connection_id()), 0)", mark);
}

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection connection(endpoint, stop);
  const TextRows sessions = connection.Run(fmt::format(
      "select id from information_schema.processlist where is_used_lock(concat('dbsync {} ', id)) = id", mark));
  // A session may end by itself meanwhile.
  for (const TextRow& session : sessions) connection.TryRun(fmt::format("kill {}", session.Number(0)));
}

}  // namespace dbsync::mysql
