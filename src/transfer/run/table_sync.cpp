#include "transfer/run/table_sync.h"

#include <fmt/format.h>

#include "transfer/capture/compare.h"
#include "transfer/guards/changes.h"
#include "transfer/guards/clear_values.h"
#include "transfer/model/text.h"
#include "transfer/plan/partitions.h"
#include "transfer/write/apply.h"
#include "transfer/write/verify.h"

namespace dbsync::run {
namespace {

Difference Describe(const TableSides& table, RowChange change) {
  using Action = Difference::Kind;
  Difference difference{.kind = !change.old_row   ? Action::kInsert
                                : !change.new_row ? Action::kDelete
                                                  : Action::kUpdate,
                        .table = table.plan.label};
  Buffer scratch;
  for (const Column& column : table.plan.dest.columns) {
    const std::size_t position = difference.cells.size();
    const auto next = [&](std::optional<Row>& row) {
      return row ? Printable(table.dest.dialect().Decode(row->Take(), column.type, scratch)) : std::nullopt;
    };
    Difference::Cell& cell = difference.cells.emplace_back(Difference::Cell{
        column.name, position < table.plan.key_size(), difference.kind != Action::kUpdate || change.changed[position],
        next(change.old_row), next(change.new_row)});
    // The destination may hold clear values from before the mask.
    if (table.plan.masks[position] != nullptr && cell.old_value)
      cell.old_value = cell.changed ? "(masked)" : cell.new_value;
  }
  return difference;
}

}  // namespace

TableSync::TableSync(const TableSides& table, PoolSnapshot& source_snapshot, Environment& environment)
    : table_(table),
      environment_(environment),
      history_(table_, environment.cache),
      index_(environment.cache.HasStore() ? capture::BucketIndex::Open(table_, why_no_index_) : nullptr),
      transferables_(table_, &environment.job, !environment.options.dry_run),
      rows_(plan().shard_rows),
      changes_(plan().dest, environment.space) {
  const bool full = environment.precautions.read_all;
  if (plan().cursor) cursor_.emplace(table_, source_snapshot, environment.cache, full);
  if (plan().create && !environment.options.dry_run) load_.emplace(table_, index_.get(), transferables_, environment);
  if (index_ && !plan().create && !full)
    before_ = capture::BucketState::Decode(environment.cache.Load(index_->key()).value_or(""));
  if (before_ && !before_->position.empty()) before_.reset();
  if (!plan().added.empty()) widened_ = plan();
  for (const std::size_t position : plan().added) widened_->dest.columns[position].sql.clear();
}

double TableSync::ExpectedWork() const {
  return load_ ? ReadingWork(plan()) + IndexWork(plan())
               : CompareWork(plan(), index_ ? index_->ExpectedScan(before_) : 0);
}

std::string TableSync::Method() const {
  if (plan().create) return "first load: the table is created and loaded";
  if (cursor_ && plan().cursor->is_masked)
    return "full: the cursor's column is masked, so the store may not have its values; no deletes are made";
  if (cursor_)
    return "cursor: only rows at or near the highest " + plan().spec->cursor + " are read, and no deletes are seen";
  if (!index_) return "full: both sides are read, since " + why_no_index_;
  if (environment_.precautions.read_all) return "full: both sides are read, as requested";
  return fmt::format("remembered: only changed buckets are read, found {}{}", index_->Method(),
                     index_->ExpectedScan(before_) > 0 ? "" : "; this run has yet to read all rows");
}

void TableSync::Transfer(std::size_t threads) {
  std::string window = cursor_ ? cursor_->Window() : "";
  if (plan().spec->new_ids_only && plan().key_size() == 1 && !plan().create)
    window = AllOf({window, plan::NewKeysOnly(plan(), table_.source, table_.dest)});
  rows_.by_key = rows_.source_is_direct = !window.empty();
  rows_.source = AllOf({rows_.source, window});
  if (!rows_.by_key) transferables_.ListPartitions(rows_);
  if (!load_) return FindChanges(threads);
  if (index_) scan_ = index_->FindChanged(std::nullopt, rows_);
  load_->CopyRows(scan_.checksums.get(), threads);
}

void TableSync::FindChanges(std::size_t threads) {
  const SyncOptions& options = environment_.options;
  CompareProgress progress(environment_.progress, plan(), index_ ? index_->ExpectedScan(before_) : 0);
  const auto on_scan = [&](std::uint64_t guessed_rows) {
    if (!options.dry_run) progress.WillWrite(guessed_rows);
    progress.Scanning(guessed_rows);
  };
  if (index_) scan_ = index_->FindChanged(std::move(before_), rows_, on_scan);
  progress.Reading(scan_.changed ? scan_.changed->share : rows_.by_key ? 0 : 1, scan_.changed.has_value());
  // A second reading would cost as much again, and a query may give other rows each time.
  if (!scan_.changed && !rows_.by_key && MayBeVerified()) source_rows_.emplace(environment_.space);

  std::mutex mutex;  // Guards `is_showing` and `source_rows_`.
  bool is_showing = options.on_difference != nullptr;
  const auto on_change = [&](const RowChange& change) {
    if (!options.dry_run) return changes_.Add(change);
    const std::lock_guard lock(mutex);
    is_showing = is_showing && options.on_difference(Describe(table_, change));
  };
  const auto on_matched = [&](const Spool& source, const Spool& dest) {
    progress.Matched(source.size() + dest.size());
    if (!options.dry_run) progress.WillWrite(static_cast<std::uint64_t>(Total().Changed()));
    const std::lock_guard lock(mutex);
    if (source_rows_) ForEachRow(*source.Read(), [&](Row row) { source_rows_->Add(row); });
  };
  changes_.Seal(capture::Compare(
      {table_, rows_, scan_, threads, on_change, std::bind_front(&CompareProgress::Read, &progress), on_matched},
      transferables_));
}

void TableSync::CheckChanges(const guards::Rivals& rivals) const {
  guards::CheckDeletes(table_, Total(), history_, environment_.options);
  write::CheckUpdatable(AsTarget());
  guards::CheckForeignRows(table_, changes_, rivals);
  guards::CheckClearValues(table_, changes_, history_);
}

bool TableSync::MayBeVerified() const {
  return !environment_.options.dry_run &&
         (history_.HadSideEffects() || environment_.precautions.verified.contains(plan().dest.table.name));
}

bool TableSync::LacksRowsToVerify() const {
  return !source_rows_ && (write::NeedsSourceRows(plan(), changes_) || MayBeVerified());
}

void TableSync::KeepRowsToVerify() {
  const Selection rows = AsTarget().verified;
  write::KeepSourceRows(table_, rows, source_rows_.emplace(environment_.space));
}

write::Target TableSync::AsTarget() const {
  // A side effect may reach rows that a cursor passes over.
  return {{{table_.source, table_.dest, table_.tasks}, widened_ ? *widened_ : plan()},
          changes_,
          plan().spec->new_ids_only ? rows_ : plan().shard_rows,
          source_rows_ ? &*source_rows_ : nullptr};
}

void TableSync::Remember(const TransactionIds& ids, std::optional<bool> had_side_effects) {
  history_.Remember(had_side_effects);
  if (cursor_) cursor_->Remember();
  if (!scan_.checksums) return;
  if (!had_side_effects.value_or(true)) scan_.checksums->RecordTransactions(ids);
  if (auto entry = scan_.checksums->Encode()) environment_.cache.Stage(index_->key(), std::move(*entry));
}

}  // namespace dbsync::run
