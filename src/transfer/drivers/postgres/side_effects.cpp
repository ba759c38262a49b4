#include "transfer/drivers/postgres/side_effects.h"

namespace dbsync::drivers::postgres {
namespace {

/// A row for each table that has counts or is locked for writing, then one for each of its ancestors.
constexpr const char* kCounts = R"(
with recursive held as (
  select relation, bool_or(mode = 'AccessExclusiveLock') as exclusive from pg_lock_status()
  where pid = pg_backend_pid() and mode in ('RowExclusiveLock', 'AccessExclusiveLock') group by relation),
written as (
  select oid, relfilenode, exclusive, pg_stat_get_xact_tuples_inserted(oid) + updated made,
         pg_stat_get_xact_tuples_deleted(oid) + updated ended
  from (select oid, relfilenode, pg_stat_get_xact_tuples_updated(oid) updated from pg_class
        where relkind = 'r' and relpersistence <> 't' and oid >= 16384) c left join held on relation = oid),
line(oid, member) as (
  select oid, oid from written where made + ended > 0 or exclusive is not null
  union select oid, inhparent from line join pg_inherits on inhrelid = member)
select line.oid, made, ended, w.relfilenode, exclusive, nspname, relname, current_setting('track_counts')::bool
from line join written w using (oid) join pg_class c on c.oid = member join pg_namespace n on n.oid = relnamespace
order by 1, member <> line.oid)";

/// A table that holds rows.
struct Written {
  TextRow counts;
  std::vector<TableName> line;  ///< Itself, then its ancestors.
};

std::vector<Written> Gather(const TextRows& rows) {
  std::vector<Written> tables;
  for (const TextRow& row : rows) {
    if (tables.empty() || tables.back().counts[0] != row[0]) tables.push_back({.counts = row});
    tables.back().line.push_back({row[5], row[6]});
  }
  return tables;
}

}  // namespace

std::string WriteAudit::Query() { return kCounts; }

WriteAudit::WriteAudit(const TextRows& before) {
  for (const TextRow& row : before) before_[row[0]] = {{row.Number(1), row.Number(2)}, row[3]};
}

void WriteAudit::Expect(const Change& change) {
  Target& target = expected_[change.scope->table.name];
  target.only = change.scope->table.only;
  if (change.action != Change::Action::kDelete) target.versions.made += static_cast<std::int64_t>(change.count);
  if (change.action != Change::Action::kInsert) target.versions.ended += static_cast<std::int64_t>(change.count);
}

SideEffects WriteAudit::Compare(const TextRows& after) const {
  SideEffects effects{.counts_cascades = true};
  std::map<TableName, Versions> found;
  std::map<TableName, std::set<TableName>> reached;
  for (const auto& [counts, line] : Gather(after)) {
    if (!counts.Flag(7)) return {.anywhere = true};
    const Start start = before_.contains(counts[0]) ? before_.at(counts[0]) : Start();
    const Versions versions{counts.Number(1) - start.versions.made, counts.Number(2) - start.versions.ended};
    const bool truncated = counts.Flag(4) && counts[3] != start.file;
    if (!truncated && versions == Versions()) continue;
    bool is_target = false;
    for (const TableName& member : line) {
      if (!expected_.contains(member) || (expected_.at(member).only && member != line.front())) continue;
      is_target = true;
      found[member].made += versions.made;
      found[member].ended += versions.ended;
      reached[member].insert(line.begin(), line.end());
    }
    if (truncated || !is_target) effects.tables.insert(line.begin(), line.end());
  }
  for (const auto& [name, target] : expected_) {
    if (found[name] == target.versions) continue;
    effects.tables.insert(name);
    effects.tables.merge(reached[name]);
  }
  return effects;
}

}  // namespace dbsync::drivers::postgres
