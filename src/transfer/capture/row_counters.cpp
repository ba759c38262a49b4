#include "transfer/capture/row_counters.h"

#include "core/strings.h"
#include "transfer/convert/row_converter.h"
#include "transfer/model/text.h"
#include "transfer/plan/names.h"
#include "transfer/plan/partitions.h"

namespace dbsync {
namespace {

/// Calls `visit` with each partition's row, and its count.
template <typename Visit>
void CountPartitions(SessionPool& pool, const Scope& scope, const std::vector<std::size_t>& positions,
                     const std::string& condition, const Visit& visit) {
  std::vector<Column> groups;
  for (const std::size_t position : positions) groups.push_back(scope.columns[position]);
  const Column count = pool.dialect().CountOfRows();
  Buffer scratch;
  for (const Row row : ReadGroups(pool, scope, groups, count, condition)) {
    visit(row.Prefix(groups.size()), pool.dialect().Decode(row.At(groups.size()), count.type, scratch).integer);
  }
}

}  // namespace

void RowCounters::Chunk::Change(Row row, std::int64_t Counts::*field) {
  ++(pending_.*field);
  if (accounts_->columns_.empty()) return;
  partition_.clear();
  for (const std::size_t column : accounts_->columns_)
    partition_ += row.Prefix(column + 1).bytes().substr(row.Prefix(column).bytes().size());
  ++(by_partition_[partition_].*field);
}

void RowCounters::Chunk::Flush(Status status) {
  Job& job = accounts_->context_.job;
  const std::lock_guard lock(accounts_->mutex_);
  accounts_->total_ += pending_;
  if (accounts_->columns_.empty()) job.Report(item_, pending_, status);
  for (const auto& [cells, counts] : by_partition_) job.Report(accounts_->ItemOf(cells), counts);
  by_partition_.clear();
  pending_ = {};
}

void RowCounters::ListPartitions(const std::string& source_condition, const std::string& dest_condition) {
  std::vector<std::size_t> columns;
  for (const std::string& name : plan_.spec->partition.columns) {
    // Changes are booked by the values in their rows. A column that is not there, or is secret, leaves chunks.
    const auto position = FindColumn(plan_.source.columns, name);
    if (!position || plan_.masks[*position] != nullptr || Contains(plan_.added, *position)) return;
    columns.push_back(*position);
  }
  if (columns.empty()) return;
  columns_ = columns;
  const auto book = [&](Row cells, const Counts& counts) {
    const std::lock_guard lock(mutex_);
    context_.job.Report(ItemOf(std::string(cells.bytes())), counts, Status::kQueued);
  };
  RowConverter converter(plan_, context_);
  const auto book_source = [&](Row row, std::int64_t count) {
    RowBatch converted;
    converted.BeginRow();
    // A value that does not fit will fail the run when its row is read.
    if (std::ranges::all_of(columns,
                            [&](std::size_t column) { return converter.ConvertCell(column, row.Take(), converted); }))
      book(converted.EndRow(), {.source = count});
  };
  const auto book_dest = [&](Row row, std::int64_t count) { book(row, {.dest = count}); };
  context_.tasks.Both(
      [&] { CountPartitions(context_.source, plan_.source, columns, source_condition, book_source); },
      [&] { plan_.create ? void() : CountPartitions(context_.dest, plan_.dest, columns, dest_condition, book_dest); });
  if (partitions_.empty()) columns_.clear();
}

std::size_t RowCounters::ItemOf(const std::string& cells) {
  const auto [entry, is_new] = partitions_.try_emplace(cells);
  if (!is_new) return entry->second;
  Row row(cells);
  Buffer scratch;
  const std::string label = Join(columns_, ", ", [&](std::size_t position) {
    const Column& column = plan_.dest.columns[position];
    return column.name + " = " +
           Printable(context_.dest.dialect().Decode(row.Take(), column.type, scratch)).value_or("NULL");
  });
  return entry->second = context_.job.Add({.table = plan_.label, .partition = label});
}

RowCounters::Chunk RowCounters::Open() {
  return {*this, columns_.empty() ? context_.job.Add({.table = plan_.label, .status = Status::kRunning}) : 0};
}

void RowCounters::Close() {
  const std::lock_guard lock(mutex_);
  for (const auto& [cells, item] : partitions_) context_.job.Report(item, {}, Status::kDone);
}

Counts RowCounters::Total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

}  // namespace dbsync
