#include "transfer/guards/changes.h"

#include <fmt/format.h>

#include <array>

#include "core/strings.h"
#include "transfer/capture/pass.h"
#include "transfer/model/failures.h"
#include "transfer/ports/queries.h"

namespace dbsync::guards {
namespace {

/// Does `scope` have any of these rows of the table, by their keys or else by their values?
bool HasAnyOf(const TableSides& table, const Scope& scope, const Spool& rows) {
  SessionPool& pool = table.dest;
  if (rows.empty()) return false;
  if (scope.key_size == 0) {
    SpillSpace space(RowBatch::kFullBytes);
    Spool present(space);
    ReadRows(pool, scope, "", [&](RowBatch& batch) { present.Add(batch); });
    return capture::CountUnmatched(rows, present, table.tasks.stop()) < rows.size();
  }
  bool found = false;
  capture::ForEachKeyBatch(rows, scope.Key(), pool.dialect(),
                           [&](const RowBatch& /*rows*/, const std::string& condition) {
                             found = found || HasRows(pool, scope, condition);
                           });
  return found;
}

/// Rows leave such a filter on their own, on both sides.
bool ReadsClockOrChance(const std::string& filter) {
  constexpr std::array kWords = {"now",
                                 "current_date",
                                 "current_time",
                                 "current_timestamp",
                                 "localtime",
                                 "localtimestamp",
                                 "clock_timestamp",
                                 "statement_timestamp",
                                 "transaction_timestamp",
                                 "age",
                                 "curdate",
                                 "curtime",
                                 "sysdate",
                                 "utc_date",
                                 "utc_timestamp",
                                 "unix_timestamp",
                                 "unixepoch",
                                 "random",
                                 "rand"};
  const std::string lower = Lower(filter);
  return std::ranges::any_of(kWords,
                             [&](const char* word) {
                               return RefersTo(filter, word) &&
                                      (word != std::string_view("age") || HasSubstring(lower, "age("));
                             }) ||
         std::ranges::any_of(std::array{"'now'", "'today'", "'yesterday'"},
                             [&](const char* word) { return HasSubstring(lower, word); });
}

/// The destination's scope, under the name that its table has until the commit.
Scope Unpublished(const TableSides& table) {
  Scope scope = table.plan.dest;
  if (table.plan.create) scope.table.name = table.dest.database().WorkName(scope.table.name);
  return scope;
}

}  // namespace

void CheckForeignRows(const TableSides& table, const ChangeSet& changes, const Rivals& rivals) {
  for (const TableName& child : table.plan.descendants.unmatched) {
    Scope scope = table.plan.dest;
    scope.table.name = child;
    scope.table.only = true;
    scope.filter.clear();
    if (!HasAnyOf(table, scope, changes.inserts())) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("rows would be duplicated: {}, which inherits from it, has them and is out of scope", child.name),
        fmt::format(
            "Nothing was changed. Set destWhere: \"\" to sync the rows of all such tables too, or add {} to exclude.",
            child.name));
  }
  for (const auto& [owner, scope] : rivals) {
    if (!HasAnyOf(table, scope, changes.updates())) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("rows that {} fills from another source have the same keys, and would be overwritten", owner),
        "Nothing was changed. Give the destination a key that tells the sources apart, and name it in idColumns.");
  }
}

bool MayMissFilter(const TableSides& table, const Counts& counts) {
  const TableSpec& spec = *table.plan.spec;
  if (!table.plan.deletes || spec.where.empty() || spec.dest_where || ReadsClockOrChance(spec.where)) return false;

  if (!table.plan.create) return counts.Changed() > 0 || counts.dest != counts.source;
  if (counts.source == 0) return false;
  // A copy that is made once needs no filter that the destination understands. A second run would say so.
  SessionPool& pool = table.dest;
  const Scope scope = Unpublished(table);
  const auto snapshot = pool.Labelled([&] { return pool.main().BeginSnapshot({}, {}); });
  const auto refusal = TryExecute([&] {
    pool.main().catalog().DescribeQuery("select 1 from " + pool.dialect().From(scope) + Where(scope.filter));
  });
  pool.Labelled([&] { snapshot->End(); });
  return !refusal;
}

void CheckFilterHolds(const TableSides& table, const Counts& counts) {
  SessionPool& pool = table.dest;
  const std::int64_t missed = counts.source - CountRows(pool, Unpublished(table), table.plan.shard_rows.dest);
  if (missed <= 0) return;
  throw Error(
      ErrorKind::kData,
      fmt::format("{} of the source's rows do not match where in the destination, so they would never be deleted there",
                  missed),
      "Nothing was changed. A collation or a subquery may differ. Select this contract's rows there with destWhere; "
      "destWhere: \"\" is the whole table.");
}

void CheckDeletes(const TableSides& table, const Counts& counts, const TableHistory& history,
                  const SyncOptions& options) {
  constexpr std::int64_t kFewRows = 1000;

  if (counts.deleted > 0 && counts.source == 0 && !table.plan.allow_empty_source &&
      !(options.shard.count > 1 && HasRows(table.source, table.plan.source))) {
    throw Error(ErrorKind::kData,
                fmt::format("the source has no rows, and the destination would lose its {}", counts.deleted),
                "Nothing was changed. If that is right, set allowEmptySource: true.");
  }
  if (const auto limit = options.max_deletes ? options.max_deletes : table.plan.spec->max_deletes) {
    const double most = limit->is_percent ? limit->amount * static_cast<double>(counts.dest) / 100 : limit->amount;
    if (static_cast<double>(counts.deleted) <= most) return;
    const char* key = options.max_deletes ? "--max-deletes" : "maxDeletes";
    throw Error(ErrorKind::kData,
                fmt::format("{} of {} rows would be deleted, and {} is {}{}", counts.deleted, counts.dest, key,
                            limit->amount, limit->is_percent ? "%" : ""),
                fmt::format("Nothing was changed. See them with dbsync diff; if they are right, raise {}.", key));
  }
  if (!history.HasMirrored() && 2 * counts.deleted > counts.dest && counts.deleted * options.shard.count > kFewRows) {
    throw Error(ErrorKind::kData,
                fmt::format("the first sync that mirrors this table would delete {} of its {} rows", counts.deleted,
                            counts.dest),
                "Nothing was changed. Check that source and dest are not swapped. If the deletes are right, set "
                "maxDeletes: 100%, or run once with --max-deletes 100%.");
  }
}

}  // namespace dbsync::guards
