#include "transfer/drivers/postgres/eviction.h"

#include <fmt/format.h>

#include "core/text.h"
#include "transfer/drivers/postgres/connection.h"

namespace dbsync::postgres {
namespace {

constexpr std::string_view kMarking = "select pg_advisory_lock_shared(";

}  // namespace

std::string MarkSession(std::uint64_t mark) { return fmt::format("{}{})", kMarking, mark); }

std::optional<std::string> MarkedName(std::string_view statement) {
  if (!statement.starts_with(kMarking)) return std::nullopt;
  const std::string_view mark = statement.substr(kMarking.size(), statement.size() - kMarking.size() - 1);
  return text::ToInteger(mark) ? std::optional(fmt::format("dbsync {}", mark)) : std::nullopt;
}

void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop) {
  Connection(endpoint, stop)
      .Run(fmt::format("select pg_terminate_backend(pid) from (select pid from pg_locks"
                       " where locktype = 'advisory' and (classid::int8 << 32) + objid::int8 = {}"
                       " union select pid from pg_stat_get_activity(null) where application_name = '{}') marked",
                       mark, MarkedName(MarkSession(mark)).value_or("")));
}

}  // namespace dbsync::postgres
