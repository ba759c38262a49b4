#include "service/store/stored_memory.h"
#include "core/digest.h"

namespace dbsync::service::store {
namespace {

// It covers the key too, so that a damaged index cannot pass one entry off as another.
std::int64_t Checksum(std::string_view key, std::string_view value) {
  return static_cast<std::int64_t>(FastHash(value, FastHash(key)));
}

}  // namespace

StoredMemory::StoredMemory(StoreDatabase& database, BestEffort& best_effort, Clock clock)
    : database_(database), best_effort_(best_effort), clock_(std::move(clock)) {}

std::optional<std::string> StoredMemory::Load(const std::string& key) {
  std::optional<std::string> found;
  best_effort_.Try([&] {
    for (SqlRow& row : database_.Query("SELECT used, checksum, value FROM dbsync_memory WHERE key = $1", {key})) {
      const Time used = row.Timestamp();
      const std::int64_t checksum = row.Number();
      if (std::string value = row.Text(); Checksum(key, value) == checksum) found = std::move(value);
      // Most loads write nothing: expiry needs no finer record than this.
      if (const Time now = clock_(); found && now - used > std::chrono::days(1)) {
        database_.Query("UPDATE dbsync_memory SET used = $2 WHERE key = $1", {key, now});
      }
    }
  });
  return found;
}

void StoredMemory::Save(const std::vector<std::pair<std::string, std::string>>& entries) {
  const Time now = clock_();
  const auto write = [&](Connection& connection) {
    connection.Query("DELETE FROM dbsync_memory WHERE used < $1", {now - kExpiry});
    for (const auto& [key, value] : entries) {
      // SQLite then reuses the old value's pages, where an update would make its file hold both.
      connection.Query("DELETE FROM dbsync_memory WHERE key = $1", {key});
      connection.Query(
          "INSERT INTO dbsync_memory (key, used, checksum, value) VALUES ($1, $2, $3, $4) ON CONFLICT (key)"
          " DO UPDATE SET used = excluded.used, checksum = excluded.checksum, value = excluded.value",
          {key, now, Checksum(key, value), Blob{value}});
    }
  };
  best_effort_.Try([&] { database_.Transact(write); });
}

}  // namespace dbsync::service::store
