#include "transfer/guards/scope.h"

#include <fmt/format.h>

#include <array>

#include "core/strings.h"
#include "transfer/capture/lookup.h"
#include "transfer/model/refusal.h"
#include "transfer/model/sql_text.h"
#include "transfer/ports/queries.h"

namespace dbsync {
namespace {

/// Does `scope` have any of these rows of the table, by their keys or else by their values?
bool HasAnyOf(const TableRun& table, const Scope& scope, const Spool& rows) {
  SessionPool& pool = table.context.dest;
  if (rows.empty()) return false;
  if (scope.key_size == 0) {
    SpillSpace space(RowBatch::kFullBytes);
    Spool present(space);
    ReadRows(pool, scope, "", [&](RowBatch& batch) { present.Add(batch); });
    return CountUnmatched(rows, present, table.context.tasks.stop()) < rows.size();
  }
  bool found = false;
  ForEachKeyBatch(rows, scope.Key(), pool.dialect(), [&](const RowBatch& /*rows*/, const std::string& condition) {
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
Scope Unpublished(const TableRun& table) {
  Scope scope = table.plan.dest;
  if (table.plan.create) scope.table.name = table.context.dest.database().WorkName(scope.table.name);
  return scope;
}

}  // namespace

void CheckForeignRows(const TableRun& table) {
  for (const TableName& child : table.plan.descendants.unmatched) {
    Scope scope = table.plan.dest;
    scope.table.name = child;
    scope.table.only = true;
    scope.filter.clear();
    if (!HasAnyOf(table, scope, table.differences.inserts())) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("rows would be doubled: {}, which inherits from it, has them and is out of scope", child.name),
        fmt::format(
            "Nothing was changed. Set destWhere: \"\" to sync the rows of all such tables too, or add {} to exclude.",
            child.name));
  }
  for (const auto& [owner, scope] : table.rivals) {
    if (!HasAnyOf(table, scope, table.differences.updates())) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("rows that {} fills from another source have the same keys, and would be overwritten", owner),
        "Nothing was changed. Give the destination a key that tells the sources apart, and name it in idColumns.");
  }
}

bool MayMissFilter(const TableRun& table) {
  const TableSpec& spec = *table.plan.spec;
  if (!table.Deletes() || spec.where.empty() || spec.dest_where || ReadsClockOrChance(spec.where)) return false;
  const Counts counts = table.accounts.Total();
  if (!table.plan.create) return !table.differences.empty() || counts.dest != counts.source;
  if (counts.source == 0) return false;
  // A copy that is made once needs no filter that the destination understands. A second run would say so.
  SessionPool& pool = table.context.dest;
  const Scope scope = Unpublished(table);
  const auto snapshot = pool.Labelled([&] { return pool.main().BeginSnapshot({}, {}); });
  const auto refusal = TryExecute([&] {
    pool.main().catalog().DescribeQuery("select 1 from " + pool.dialect().From(scope) + Where(scope.filter));
  });
  pool.Labelled([&] { snapshot->End(); });
  return !refusal;
}

void CheckFilterHolds(const TableRun& table) {
  SessionPool& pool = table.context.dest;
  const std::int64_t missed = table.accounts.Total().source - CountRows(pool, Unpublished(table), table.shard.dest);
  if (missed <= 0) return;
  throw Error(
      ErrorKind::kData,
      fmt::format(
          "where does not hold in the destination for {} of the source's rows, so they would never be deleted there",
          missed),
      "Nothing was changed. A collation or a subquery may differ. Say which rows there are this contract's with "
      "destWhere; destWhere: \"\" is the whole table.");
}

}  // namespace dbsync
