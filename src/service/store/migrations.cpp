#include "service/store/migrations.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "core/error.h"

namespace dbsync::service::store {
namespace {

// Entry N leads from version N to N + 1. A released entry never changes: add another.
// Times are Unix milliseconds and flags are 0 or 1. Large columns come last, where SQLite need not read them.
constexpr std::array<std::string_view, kStoreVersion> kMigrations = {
    R"(
CREATE TABLE dbsync_memory (key TEXT PRIMARY KEY, used BIGINT NOT NULL, checksum BIGINT NOT NULL, value {blob} NOT NULL);
CREATE INDEX dbsync_memory_by_use ON dbsync_memory (used);

CREATE TABLE dbsync_runs (
  position {serial}, run_id TEXT NOT NULL UNIQUE, id TEXT NOT NULL, cause INTEGER NOT NULL, due BIGINT NOT NULL,
  shard_index INTEGER NOT NULL, shard_count INTEGER NOT NULL, batch BIGINT NOT NULL, node TEXT NOT NULL,
  latest INTEGER NOT NULL DEFAULT 0, failures BIGINT NOT NULL DEFAULT 0,
  status TEXT NOT NULL, start_time BIGINT NOT NULL, end_time BIGINT, chunked INTEGER, pct_hundredths INTEGER,
  source_count BIGINT, dest_count BIGINT, inserted BIGINT, updated BIGINT, deleted BIGINT,
  error {blob}, notices {blob}, items TEXT);
CREATE INDEX dbsync_runs_by_id ON dbsync_runs (id, position);
CREATE INDEX dbsync_runs_by_end ON dbsync_runs (end_time);
CREATE INDEX dbsync_runs_latest ON dbsync_runs (id) WHERE latest = 1;

CREATE TABLE dbsync_leases (
  run_id TEXT PRIMARY KEY, id TEXT NOT NULL, sole INTEGER NOT NULL, node BIGINT NOT NULL, expires BIGINT NOT NULL,
  cancel INTEGER NOT NULL DEFAULT 0, committing INTEGER NOT NULL DEFAULT 0);
CREATE INDEX dbsync_leases_by_id ON dbsync_leases (id);
CREATE UNIQUE INDEX dbsync_leases_sole ON dbsync_leases (id) WHERE sole = 1)",

    R"(
ALTER TABLE dbsync_leases ADD COLUMN progressed BIGINT;

CREATE TABLE dbsync_schedules (
  id TEXT PRIMARY KEY,
  due BIGINT GENERATED ALWAYS AS (CASE WHEN active = 1 THEN coalesce(redo, next_run) END) STORED,
  priority INTEGER NOT NULL, folder {blob} NOT NULL, file {blob} NOT NULL,
  active INTEGER NOT NULL, created BIGINT NOT NULL, planned BIGINT NOT NULL, next_run BIGINT, redo BIGINT,
  remaining BIGINT, cron TEXT NOT NULL, every TEXT NOT NULL, once TEXT NOT NULL, timezone TEXT NOT NULL,
  start TEXT NOT NULL, repeats BIGINT, written_active INTEGER NOT NULL,
  sla BIGINT, on_sla {blob} NOT NULL, contract {blob} NOT NULL);
CREATE INDEX dbsync_schedules_by_due ON dbsync_schedules (due);
CREATE INDEX dbsync_schedules_by_priority ON dbsync_schedules (priority, due);

CREATE TABLE dbsync_hooks (
  position {serial}, id TEXT NOT NULL, due BIGINT NOT NULL, run_id TEXT NOT NULL, event TEXT NOT NULL,
  call_at BIGINT, attempts INTEGER NOT NULL DEFAULT 0, url {blob} NOT NULL, body TEXT);
CREATE INDEX dbsync_hooks_by_time ON dbsync_hooks (call_at);
CREATE INDEX dbsync_hooks_by_id ON dbsync_hooks (id))",

    R"(
ALTER TABLE dbsync_leases ADD COLUMN receipt {blob};

CREATE TABLE dbsync_orphans (
  position {serial}, run_id TEXT NOT NULL, id TEXT NOT NULL, due BIGINT NOT NULL, lost BIGINT NOT NULL,
  receipt {blob} NOT NULL);
CREATE INDEX dbsync_orphans_by_id ON dbsync_orphans (id))"};

}  // namespace

int KnownVersion(Connection& connection) {
  const int version = connection.Version();
  if (version < 0 || version > kStoreVersion) {
    throw Error(
        ErrorKind::kConnection,
        fmt::format("a newer dbsync wrote it: its version is {}, and this one knows {}", version, kStoreVersion),
        "It was left untouched. Upgrade dbsync, or name another store with --store.");
  }
  return version;
}

void Migrate(Connection& connection, int target) {
  if (KnownVersion(connection) == target) return;
  connection.BeginMigration();
  // Another process may have been first.
  for (int version = KnownVersion(connection); version < target; ++version) {
    connection.Execute(kMigrations.at(version));
  }
  connection.SetVersion(target);
  connection.Execute("COMMIT");
}

}  // namespace dbsync::service::store
