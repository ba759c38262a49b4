#include "transfer/write/load_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "transfer/model/decimal.h"
#include "transfer/model/digest.h"

namespace dbsync {
namespace {

/// Each round costs a commit, a checkpoint and a few round trips.
constexpr double kSmallestRoundBytes = 16 << 20U;

/// Where the rounds end, as shares of the table. The last is 1.
std::vector<double> RoundEnds(const TableRun& table, const LoadStyle& style) {
  if (!IsResumable(table)) return {1};
  const Table& source = table.plan.source.table;
  const auto bytes = static_cast<double>(source.bytes + 1);
  const auto chunk_rows = table.plan.spec->chunk_size;
  const double least = chunk_rows ? static_cast<double>(*chunk_rows) / static_cast<double>(source.rows + 1)
                                  : kSmallestRoundBytes / bytes;
  const double most = static_cast<double>(style.loaders) * static_cast<double>(style.most_bytes) / bytes;
  const double step = std::min(std::max(style.round_share, least), most);
  std::vector<double> ends = {step};
  while (ends.back() < 1 - std::min(step, least) / 2) ends.push_back(ends.back() + step);
  ends.back() = 1;
  return ends;
}

Cuts Cut(const TableRun& table, const std::vector<double>& shares) {
  SessionPool& pool = table.context.source;
  return pool.Labelled([&] { return pool.Take()->Cut(table.plan.source, shares); });
}

/// What the ledger's key leaves out: all that `Session::Create` uses, and the order of the bounds.
std::string Definition(const TableRun& table, const Cuts& cuts) {
  const auto spell = [](const Column& column) {
    const Default value = column.default_value.value_or(Default());
    return fmt::format("{} {} {} {} {} {} {} {}", column.name, column.type.name, column.collation, column.nullable,
                       column.identity, value.sql, value.literal.value_or(""), value.now);
  };
  return Signature(spell(cuts.column) + "\n" + Join(table.plan.dest.table.columns, "\n", spell));
}

/// A bookmark may have values of the source's primary key, which the store must not get if the destination does not.
bool HidesPrimaryKey(const TablePlan& plan) {
  const Index* key = plan.source.table.PrimaryKey();
  if (key == nullptr || key->parts.empty()) return false;
  const auto position = plan.source.Position(key->parts.front().column);
  return !position || plan.masks[*position] != nullptr || !plan.source.columns[*position].sql.empty();
}

}  // namespace

bool IsResumable(const TableRun& table) {
  const TableName& name = table.plan.dest.table.name;
  // Rows that are kept cannot be booked on their partitions without reading them.
  return table.IsLarge() && table.plan.source.table.stored && table.ledger.IsActive() &&
         table.plan.spec->partition.columns.empty() && !HidesPrimaryKey(table.plan) &&
         table.context.dest.database().WorkName(name) != name;
}

LoadPlan PlanRoute(const TableRun& table, const LoadStyle& style, std::size_t readers) {
  std::vector<double> shares;
  double start = 0;
  for (const double end : RoundEnds(table, style)) {
    for (std::size_t i = 1; i <= readers; ++i)
      shares.push_back(start + (end - start) * static_cast<double>(i) / static_cast<double>(readers));
    start = end;
  }
  shares.pop_back();
  return {table.IsLarge() && table.plan.source.table.stored ? Cut(table, shares) : Cuts()};
}

std::vector<std::string> Bookmark(const TableRun& table, const LoadPlan& route) {
  std::vector<std::string> bookmark = {Definition(table, route.cuts), std::to_string(route.done)};
  bookmark.insert(bookmark.end(), route.cuts.bounds.begin(), route.cuts.bounds.end());
  return bookmark;
}

std::optional<LoadPlan> ReadBookmark(const TableRun& table, const std::vector<std::string>& bookmark) {
  if (bookmark.size() < 2) return std::nullopt;
  LoadPlan route{Cut(table, {}), static_cast<std::size_t>(text::ToInteger(bookmark[1]).value_or(0))};
  route.cuts.bounds.assign(bookmark.begin() + 2, bookmark.end());
  if (bookmark[0] != Definition(table, route.cuts) || route.done == 0) return std::nullopt;
  return route;
}

}  // namespace dbsync
