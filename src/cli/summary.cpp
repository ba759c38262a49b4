#include "cli/summary.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "cli/console.h"
#include "core/duration.h"

namespace dbsync::cli {
namespace {

using Row = std::vector<std::string>;

Row CountsRow(const std::string& name, const Counts& counts) {
  return {name,
          Grouped(counts.source),
          Grouped(counts.dest),
          Grouped(counts.inserted),
          Grouped(counts.updated),
          Grouped(counts.deleted)};
}

std::string Verdict(std::int64_t changed, bool dry_run) {
  if (changed == 0) return dry_run ? "no differences" : "already in sync";
  if (changed == 1) return dry_run ? "1 row differs" : "1 row changed";
  return Grouped(changed) + (dry_run ? " rows differ" : " rows changed");
}

}  // namespace

std::string SummaryTable(const JobState& job, bool dry_run) {
  std::map<std::string, Counts> tables;
  for (const Transferable& item : job.items) tables[item.table] += item.counts;
  std::vector<Row> rows{dry_run ? Row{"table", "source", "dest", "to insert", "to update", "to delete"}
                                : Row{"table", "source", "dest", "inserted", "updated", "deleted"}};
  for (const auto& [name, counts] : tables) rows.push_back(CountsRow(name, counts));
  if (tables.size() > 1) rows.push_back(CountsRow("(all)", job.progress.counts));
  const auto took =
      std::chrono::ceil<std::chrono::milliseconds>(job.end_time.value_or(job.start_time) - job.start_time);
  return Tabulate(rows, 1) + fmt::format("{}: {} ({})\n", Printable(job.id),
                                         Verdict(job.progress.counts.Changed(), dry_run), FormatDuration(took));
}

}  // namespace dbsync::cli
