#include "transfer/ports/database.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/error.h"

namespace dbsync::inline ports {

void ExpectAffected(const Change& change, std::uint64_t affected) {
  if (affected == change.count) return;
  throw Error(
      affected < change.count ? ErrorKind::kTransient : ErrorKind::kData,
      fmt::format("a write to {} rows reached {}", change.count, affected),
      "Check that nothing else writes to the table, that no trigger skips rows, and that the key is unique there.");
}

RowBatch ReadAll(Session& session, const std::string& sql, const std::vector<Column>& columns) {
  RowBatch all;
  const auto reader = session.Read(sql, columns);
  for (RowBatch batch; reader->Next(batch);) all.Append(batch);
  return all;
}

TableName Database::WorkName(const TableName& table) const {
  if (!traits().has_work_tables) return table;
  return {table.schema, std::string(kWorkPrefix) + Signature(table.name).substr(0, 16)};
}

const Driver& DriverFor(const Endpoint& endpoint, std::span<const Driver> drivers) {
  const auto found = std::ranges::find(drivers, endpoint.engine, &Driver::engine);
  if (found == drivers.end()) throw Error(ErrorKind::kContract, "there is no driver for " + endpoint.Display());
  return *found;
}

}  // namespace dbsync::inline ports
