#include "transfer/guards/delete_limits.h"

#include <fmt/format.h>
#include "transfer/ports/queries.h"

namespace dbsync {

void CheckDeletes(const TableRun& table) {
  constexpr std::int64_t kFewRows = 1000;
  const Counts counts = table.accounts.Total();
  const SyncOptions& options = table.context.options;
  if (counts.deleted > 0 && counts.source == 0 && !table.plan.allow_empty_source &&
      !(options.shard.count > 1 && HasRows(table.context.source, table.plan.source))) {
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
  if (!table.history.HasMirrored() && 2 * counts.deleted > counts.dest &&
      counts.deleted * options.shard.count > kFewRows) {
    throw Error(ErrorKind::kData,
                fmt::format("the first sync that mirrors this table would delete {} of its {} rows", counts.deleted,
                            counts.dest),
                "Nothing was changed. Check that source and dest are not swapped. If the deletes are right, set "
                "maxDeletes: 100%, or run once with --max-deletes 100%.");
  }
}

}  // namespace dbsync
