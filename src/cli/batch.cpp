#include "cli/batch.h"

#include "cli/console.h"
#include "cli/log.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "service/records/job_json.h"

namespace dbsync::cli {

Batch::Batch(const JobArguments& arguments) : arguments_(arguments), executor_(registry_, arguments.store) {}

service::jobs::Outcome Batch::Execute(const Contract& contract, const SyncOptions& options) {
  SetVerbose(arguments_.verbose || contract.verbose);
  std::optional<ProgressDisplay> progress;
  if (!arguments_.quiet) progress.emplace(registry_, contract.id);
  service::jobs::Outcome outcome = executor_.Execute(contract, options, interrupt_.token());
  progress.reset();

  for (const std::string& notice : outcome.job.notices) Tell("note", notice);
  if (outcome.failure) Tell("error", contract.id + ": " + outcome.job.error);
  jobs_.push_back(outcome.job);
  return outcome;
}

void Batch::Summarize(const JobState& job, bool dry_run) const {
  if (job.status != Status::kDone || arguments_.json || arguments_.quiet) return;
  Print(SummaryTable(job, dry_run));
  Flush();
}

void Batch::Finish() const {
  if (arguments_.json) Print(service::records::JobsJson(jobs_) + "\n");
}

}  // namespace dbsync::cli
