#include "transfer/write/load_plan.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/strings.h"

namespace dbsync::write {
namespace {

/// Each round costs a commit, a checkpoint and a few round trips.
constexpr double kSmallestRoundBytes = 16 << 20U;

/// Where the rounds end, as shares of the table. The last is 1.
std::vector<double> RoundEnds(const TableSides& table, const LoadStyle& style) {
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

Cuts Cut(const TableSides& table, const std::vector<double>& shares) {
  SessionPool& pool = table.source;
  return pool.Labelled([&] { return pool.Take()->Cut(table.plan.source, shares); });
}

/// What the bucket index's key leaves out: all that `BulkLoader::Create` uses, and the order of the bounds.
std::string Definition(const TableSides& table, const Cuts& cuts) {
  const auto spell = [](const Column& column) {
    const Default value = column.default_value.value_or(Default());
    return fmt::format("{} {} {} {} {} {} {} {}", column.name, column.type.name, column.collation, column.nullable,
                       column.identity, value.sql, value.literal.value_or(""), value.now);
  };
  return Signature(spell(cuts.column) + "\n" + Join(table.plan.dest.table.columns, "\n", spell));
}

/// A checkpoint may have values of the source's primary key, which the store must not get if the destination does not.
bool HidesPrimaryKey(const TablePlan& plan) {
  const Index* key = plan.source.table.PrimaryKey();
  if (key == nullptr || key->parts.empty()) return false;
  const auto position = plan.source.Position(key->parts.front().column);
  return !position || plan.masks[*position] != nullptr || !plan.source.columns[*position].sql.empty();
}

}  // namespace

bool IsResumable(const TableSides& table) {
  // Rows that are kept cannot be booked on their partitions without reading them.
  return table.plan.IsLarge() && table.plan.source.table.stored && table.plan.spec->partition.columns.empty() &&
         !HidesPrimaryKey(table.plan) && table.dest.database().traits().has_work_tables;
}

LoadPlan PlanLoad(const TableSides& table, const LoadStyle& style, std::size_t readers, bool has_checkpoints) {
  std::vector<double> shares;
  double start = 0;
  for (const double end : has_checkpoints ? RoundEnds(table, style) : std::vector{1.0}) {
    for (std::size_t i = 1; i <= readers; ++i)
      shares.push_back(start + (end - start) * static_cast<double>(i) / static_cast<double>(readers));
    start = end;
  }
  shares.pop_back();
  return {table.plan.IsLarge() && table.plan.source.table.stored ? Cut(table, shares) : Cuts()};
}

std::vector<std::string> EncodePosition(const TableSides& table, const LoadPlan& load) {
  std::vector<std::string> position = {Definition(table, load.cuts), std::to_string(load.done)};
  position.insert(position.end(), load.cuts.bounds.begin(), load.cuts.bounds.end());
  return position;
}

std::optional<LoadPlan> DecodePosition(const TableSides& table, const std::vector<std::string>& position) {
  if (position.size() < 2) return std::nullopt;
  LoadPlan load{Cut(table, {}), static_cast<std::size_t>(text::ToInteger(position[1]).value_or(0))};
  load.cuts.bounds.assign(position.begin() + 2, position.end());
  if (position[0] != Definition(table, load.cuts) || load.done == 0) return std::nullopt;
  return load;
}

}  // namespace dbsync::write
