#include "transfer/drivers/postgres/locks.h"

#include <fmt/format.h>

#include <bit>

#include "core/digest.h"
#include "core/error.h"
#include "transfer/drivers/postgres/dialect.h"

namespace dbsync::drivers::postgres {
namespace {

/// A table that is yet to be made counts as one with a key.
constexpr std::string_view kRelations = R"(
with recursive tree(oid) as (
  select c.oid from {} w(s, t) left join pg_namespace n on nspname = s
    left join pg_class c on relnamespace = n.oid and relname = t
  union all select inhrelid from tree join pg_inherits on inhparent = tree.oid)
select count(*) + count(*) filter (where oid is null) + (select count(*) from tree join pg_index on indrelid = oid) + {}
from tree)";

constexpr std::string_view kRoom = R"(
select ({}), current_setting('max_locks_per_transaction'),
       1 + current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int +
       current_setting('autovacuum_max_workers')::int + current_setting('max_worker_processes')::int +
       current_setting('max_wal_senders')::int)";

// The table holds about 1.6 times its nominal size. While a run reads, its other side may be on the same server.
constexpr double kReadingShare = 0.75;
constexpr double kWritingShare = 1.25;

std::uint64_t KeyOf(const std::string& name) { return FastHash("dbsync " + name) / 2; }

}  // namespace

void RunLock::Take(const Dialect& dialect, const std::vector<TableName>& tables, const std::string& part) {
  const char* function = connection_.IsPooled() ? "pg_advisory_xact_lock" : "pg_advisory_lock";
  std::string sql;
  for (const TableName& table : std::set(tables.begin(), tables.end())) {
    if (!part.empty()) sql += fmt::format("select {}_shared({});", function, KeyOf(dialect.Name(table)));
    sql += fmt::format("select {}({});", function, KeyOf(dialect.Name(table) + part));
  }
  if (connection_.IsPooled()) {
    if (!holder_) holder_.emplace(endpoint_, stop_).Begin("");
    holder_->Run(std::exchange(sql, ""));
  }
  // A run behind a pooler that was killed has lost its locks, while its commit may still be under way.
  connection_.Run(sql + fmt::format("select pg_advisory_xact_lock({})", KeyOf("commits")));
}

void RunLock::Confirm() {
  if (!holder_) return;
  connection_.Run(fmt::format("select pg_advisory_xact_lock_shared({})", KeyOf("commits")));
  holder_->Run("select");
}

void LockBudget::Reserve(const std::vector<TableName>& tables, std::int64_t more) {
  if (tables_ > 0) return;  // The tables of `Session::Lock` include those of the snapshot.
  tables_ = std::ssize(tables);
  Check(fmt::format(kRelations, NameRows(tables), more * tables_), kReadingShare);
}

bool LockBudget::Allows(std::size_t sessions) const {
  // Each further holder of a lock takes a third of the room of the first.
  return locks_ * (3 + static_cast<std::int64_t>(sessions)) / 3 <= size_ / 2;
}

void LockBudget::Step() {
  constexpr std::int64_t kStepsBetweenChecks = 32;
  if (++steps_ % kStepsBetweenChecks == 0)
    Check("select count(distinct (relation, classid, objid)) from pg_lock_status() where pid = pg_backend_pid()",
          kWritingShare);
}

void LockBudget::Check(const std::string& count, double share) {
  const TextRow row = connection_.Run(fmt::format(kRoom, count)).at(0);
  const std::int64_t setting = row.Number(1);
  const std::int64_t backends = row.Number(2);
  locks_ = row.Number(0);
  size_ = setting * backends;
  if (static_cast<double>(locks_) <= share * static_cast<double>(size_)) return;
  constexpr std::int64_t kLocksToWriteATable = 16;  // With its sequences, its keys' other tables and so on.
  const std::int64_t enough = std::max((2 * locks_ + kLocksToWriteATable * tables_) / backends, 2 * setting);
  throw Error(ErrorKind::kData,
              fmt::format("the run needs at least {} locks, too many for the server, which has {} for all its clients",
                          locks_, size_),
              fmt::format("Nothing was changed. Raise max_locks_per_transaction from {} to {} and restart the server, "
                          "or split the tables among several contracts.",
                          setting, std::bit_ceil(static_cast<std::uint64_t>(enough))));
}

}  // namespace dbsync::drivers::postgres
