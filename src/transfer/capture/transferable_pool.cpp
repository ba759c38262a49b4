
#include "transfer/capture/transferable_pool.h"

#include "core/strings.h"
#include "transfer/convert/row_converter.h"
#include "transfer/model/text.h"
#include "transfer/plan/partitions.h"

namespace dbsync::capture {
namespace {

/// Calls `visit` with each partition's row, and its count.
template <typename Visit>
void CountPartitions(SessionPool& pool, const Scope& scope, const std::vector<std::size_t>& positions,
                     const std::string& condition, const Visit& visit) {
  std::vector<Column> groups;
  for (const std::size_t position : positions) groups.push_back(scope.columns[position]);
  const Column count = pool.dialect().CountOfRows();
  Buffer scratch;
  for (const Row row : plan::ReadGroups(pool, scope, groups, count, condition)) {
    visit(row.Prefix(groups.size()), pool.dialect().Decode(row.At(groups.size()), count.type, scratch).integer);
  }
}

}  // namespace

void TransferablePool::Task::Change(Row row, std::int64_t Counts::*field) {
  ++(Pending().*field);
  if (pool_->columns_.empty()) return;
  partition_.clear();
  for (const std::size_t column : pool_->columns_)
    partition_ += row.Prefix(column + 1).bytes().substr(row.Prefix(column).bytes().size());
  ++(by_partition_[partition_].*field);
}

void TransferablePool::Task::Book(bool is_finished) {
  const Counts counts = std::exchange(pending_, std::nullopt).value_or(Counts());
  const std::lock_guard lock(pool_->mutex_);
  pool_->total_ += counts;
  Job* job = pool_->job_;
  for (const auto& [cells, changes] : std::exchange(by_partition_, {})) job->Report(pool_->ItemOf(cells), changes);
  if (job == nullptr || !pool_->columns_.empty()) return;
  if (!item_) item_ = job->Add({.table = pool_->table_.plan.label});
  if (pool_->writes_ && counts.Changed() > 0) pool_->uncommitted_.insert(*item_);
  job->Report(*item_, counts, is_finished && !pool_->uncommitted_.contains(*item_) ? Status::kDone : Status::kRunning);
}

void TransferablePool::Task::Finish() {
  if (item_ || pending_) Book(true);
  item_.reset();
}

void TransferablePool::Run(const Work& work) {
  Task task(*this);
  work(task);
  task.Finish();
}

void TransferablePool::Run(std::size_t count, std::size_t threads,
                           const std::function<void(std::size_t, Task&)>& work) {
  table_.tasks.ForEach(count, threads, [&](std::size_t index) { Run([&](Task& task) { work(index, task); }); });
}

void TransferablePool::Drain(std::size_t threads, const std::function<Work()>& next) {
  table_.tasks.ForEach(threads, threads, [&](std::size_t /*thread*/) {
    while (const Work work = next()) Run(work);
  });
}

void TransferablePool::ListPartitions(const Selection& rows) {
  std::vector<std::size_t> columns;
  for (const std::string& name : table_.plan.spec->partition.columns) {
    // Changes are booked by the values in their rows. A column that is not there, or is secret, leaves chunks.
    const auto position = FindColumn(table_.plan.source.columns, name);
    if (!position || table_.plan.masks[*position] != nullptr || Contains(table_.plan.added, *position)) return;
    columns.push_back(*position);
  }
  if (columns.empty()) return;
  columns_ = columns;
  const auto book = [&](Row cells, const Counts& counts) {
    const std::lock_guard lock(mutex_);
    job_->Report(ItemOf(std::string(cells.bytes())), counts, Status::kQueued);
  };
  convert::RowConverter converter(table_);
  const auto book_source = [&](Row row, std::int64_t count) {
    RowBatch converted;
    converted.BeginRow();
    // A value that does not fit will fail the run when its row is read.
    if (std::ranges::all_of(columns,
                            [&](std::size_t column) { return converter.ConvertCell(column, row.Take(), converted); }))
      book(converted.EndRow(), {.source = count});
  };
  const auto book_dest = [&](Row row, std::int64_t count) { book(row, {.dest = count}); };
  table_.tasks.Both(
      [&] { CountPartitions(table_.source, table_.plan.source, columns, rows.source, book_source); },
      [&] {
        table_.plan.create ? void() : CountPartitions(table_.dest, table_.plan.dest, columns, rows.dest, book_dest);
      });
  if (partitions_.empty()) columns_.clear();
}

std::size_t TransferablePool::ItemOf(const std::string& cells) {
  const auto [entry, is_new] = partitions_.try_emplace(cells);
  if (!is_new) return entry->second;
  Row row(cells);
  Buffer scratch;
  const std::string label = Join(columns_, ", ", [&](std::size_t position) {
    const Column& column = table_.plan.dest.columns[position];
    return column.name + " = " +
           Printable(table_.dest.dialect().Decode(row.Take(), column.type, scratch)).value_or("NULL");
  });
  return entry->second = job_->Add({.table = table_.plan.label, .partition = label});
}

Counts TransferablePool::Total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

}  // namespace dbsync::capture
