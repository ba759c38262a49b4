#include "service/records/run_record.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <climits>
#include <utility>

namespace dbsync::service::records {

RunTicket NewTicket(std::string id, Trigger trigger, Time due, Shard shard) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return {.id = std::move(id),
          .run_id = boost::uuids::to_string(boost::uuids::random_generator()()),
          .trigger = trigger,
          .due = due,
          .shard = shard,
          .node = fmt::format("{}:{}", host.data(), getpid())};
}

}  // namespace dbsync::service::records
