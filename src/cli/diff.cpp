#include <unistd.h>

#include <algorithm>
#include <map>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/differences.h"

namespace dbsync::cli {
namespace {

using service::jobs::Outcome;

/// Keeps the first rows of each table until the progress bar is gone.
Outcome ShowFirst(Batch& batch, const Contract& contract, SyncOptions options, std::size_t most) {
  std::map<std::string, std::vector<std::string>> tables;
  options.on_difference = [&](const Difference& difference) {
    std::vector<std::string>& lines = tables[difference.table];
    if (lines.size() < most) lines.push_back(DifferenceText(difference));
    return lines.size() < most;
  };
  if (most == 0) options.on_difference = nullptr;
  Outcome outcome = batch.Execute(contract, options);
  if (outcome.failure) return outcome;
  for (const auto& table : tables) {
    for (const std::string& line : table.second) Print(line);
    Print("\n");
  }
  batch.Summarize(outcome.job, true);
  return outcome;
}

Outcome StreamAll(Batch& batch, const Contract& contract, SyncOptions options, bool as_csv) {
  options.on_difference = [as_csv](const Difference& difference) {
    Print(as_csv ? DifferenceCsv(difference) : DifferenceJson(difference));
    return true;
  };
  return batch.Execute(contract, options);
}

}  // namespace

int DiffCommand(const DiffArguments& arguments) {
  const bool streams = arguments.format != "text";
  if (streams && arguments.json) throw Error(ErrorKind::kContract, "--json and --format both need standard output");
  SyncOptions options = ToSyncOptions(arguments);
  options.dry_run = true;
  const std::vector<Contract> contracts = LoadContracts(arguments);
  const std::size_t shown = arguments.json || arguments.quiet ? 0 : static_cast<std::size_t>(arguments.show);
  JobArguments display = static_cast<const JobArguments&>(arguments);
  display.quiet |= streams && isatty(STDOUT_FILENO) != 0;  // A bar would garble the rows.

  Batch batch(display);
  if (arguments.format == "csv") Print(kCsvHeader);
  int status = 0;
  for (const Contract& contract : contracts) {
    const Outcome outcome = streams ? StreamAll(batch, contract, options, arguments.format == "csv")
                                    : ShowFirst(batch, contract, options, shown);
    const int difference = outcome.job.progress.counts.Changed() > 0 ? 1 : 0;
    status = std::max(status, outcome.failure ? kDiffTrouble : difference);
  }
  batch.Finish();
  return status;
}

}  // namespace dbsync::cli
