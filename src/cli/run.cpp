#include <algorithm>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace dbsync::cli {

int RunCommand(const JobArguments& arguments) {
  const SyncOptions options = ToSyncOptions(arguments);
  const std::vector<Contract> contracts = LoadContracts(arguments);
  Batch batch(arguments);
  int status = kSuccess;
  for (const Contract& contract : contracts) {
    const Outcome outcome = batch.Execute(contract, options);
    batch.Summarize(outcome.job, false);
    if (outcome.failure) status = std::max(status, ExitStatus(*outcome.failure));
  }
  batch.Finish();
  return status;
}

}  // namespace dbsync::cli
