#include "transfer/capture/table_run.h"

#include <algorithm>
#include <thread>

#include "core/error.h"
#include "transfer/capture/diff_classifier.h"
#include "transfer/capture/lookup.h"
#include "transfer/capture/row_pipeline.h"
#include "transfer/plan/key_hashing.h"
#include "transfer/plan/partitions.h"
#include "transfer/ports/queries.h"

namespace dbsync {
namespace {

Selection ShardOf(const TableRun& table) {
  const Shard& shard = table.context.options.shard;
  if (table.hashing.terms.empty()) {
    throw Error(ErrorKind::kData, "--shard needs a key column that both sides can hash alike, and ODBC has none",
                "Choose idColumns of an integer, text, uuid, bytes or date type.");
  }
  BucketSet own(static_cast<std::size_t>(shard.count));
  own[static_cast<std::size_t>(shard.index)] = true;
  const auto share = [&](const Dialect& dialect, const Scope& scope) {
    return dialect.RowsInBuckets(scope, table.hashing, own);
  };
  return {share(table.context.source.dialect(), table.plan.source),
          share(table.context.dest.dialect(), table.plan.dest)};
}

std::optional<Cursor> ChooseCursor(TablePlan& plan, const RunContext& context) {
  if (plan.spec->cursor.empty()) return std::nullopt;
  if (Cursor cursor(plan, context); cursor.IsSafe()) return cursor;
  plan.warnings.push_back(
      plan.label +
      ": the cursor is not used, since this source does not show all open transactions. Set cursorOverlap to outlast "
      "them, or on a MySQL primary grant PROCESS");
  return std::nullopt;
}

/// A transform may give another value each time, so its column proves nothing.
bool IsCopied(TableRun& table, RowBatch& rows) {
  RowPipeline(table, false).FromSource(rows);
  SpillSpace space(RowBatch::kFullBytes);
  Spool wanted(space);
  wanted.Add(rows);
  bool is_copied = true;
  DiffClassifier classifier(
      table, false, [&](std::optional<Row> found, std::optional<Row> /*row*/, const std::vector<bool>& changed) {
        for (std::size_t i = 0; i < changed.size(); ++i)
          is_copied = is_copied && found && !(changed[i] && table.plan.source.columns[i].sql.empty());
      });
  LookUp(table, wanted, classifier);
  return is_copied;
}

}  // namespace

TableRun::TableRun(TablePlan& table_plan, const RunContext& run_context)
    : plan(table_plan),
      context(run_context),
      hashing(ChooseKeyHashing(plan, context.source.dialect(), context.dest.dialect())),
      cursor(ChooseCursor(plan, context)),
      ledger(plan, hashing, context, cursor || plan.spec->new_ids_only),
      accounts(plan, context),
      differences(plan, context),
      history(plan, context.contract, context.options) {
  if (context.options.shard.count > 1) selection = shard = ShardOf(*this);
}

void TableRun::Select() {
  std::string window =
      cursor ? cursor->Window(shard.source, [&](RowBatch& rows) { return IsCopied(*this, rows); }) : "";
  if (plan.spec->new_ids_only && plan.key_size() == 1 && !plan.create)
    window = AllOf({window, NewKeysOnly(plan, context.source, context.dest)});
  selection.by_key = selection.source_is_direct = !window.empty();
  selection.source = AllOf({selection.source, window});
  if (!selection.by_key) accounts.ListPartitions(selection.source, selection.dest);
}

bool TableRun::Deletes() const {
  return plan.spec->mode == Mode::kMirror && (plan.spec->cursor.empty() || context.options.full);
}

std::size_t TableRun::Threads(std::size_t wish) const {
  static const std::size_t cores = std::thread::hardware_concurrency();
  const auto chosen = static_cast<int>(std::clamp<std::size_t>(std::max(cores, wish), 2, 8));
  return static_cast<std::size_t>(context.options.threads.value_or(plan.spec->threads.value_or(chosen)));
}

bool TableRun::IsLarge() const {
  const auto size = plan.spec->chunk_size;
  return plan.Bytes() >= kLargeTableBytes || !plan.source.table.stored || (size && *size < plan.source.table.rows);
}

double TableRun::ReadingWork() const {
  constexpr double kBytesPerSecond = 3e8;
  return 0.001 + static_cast<double>(plan.Bytes()) / kBytesPerSecond;
}

bool TableRun::MayBeVerified() const {
  return !context.options.dry_run && (history.HadSideEffects() || context.redo.verified.contains(plan.dest.table.name));
}

void TableRun::Expect(const Spool& rows) {
  const std::lock_guard lock(expected_mutex);
  const auto reader = rows.Read();
  for (RowBatch batch; reader->Next(batch);) expected->Add(batch);
}

void TableRun::Remember(MemoryEntries& entries) {
  if (plan.create || Deletes()) history.NoteMirrored();
  history.Remember(entries);
  if (cursor) return cursor->Remember(entries);
  if (auto entry = ledger.IsActive() ? ledger.Close() : std::nullopt) entries.push_back(std::move(*entry));
}

}  // namespace dbsync
