#pragma once

#include <vector>

#include "cli/interrupt.h"
#include "cli/job_arguments.h"
#include "service/jobs/command_executor.h"
#include "service/jobs/registry.h"

namespace dbsync::cli {

/// Runs the jobs of one command in turn, with their progress, notices and errors on standard error.
class Batch {
 public:
  explicit Batch(const JobArguments& arguments);

  service::jobs::Outcome Execute(const Contract& contract, const SyncOptions& options);

  /// Prints the closing table of a job that is done, unless --json or --quiet was given.
  void Summarize(const JobState& job, bool dry_run) const;

  /// Prints all jobs, if --json was given.
  void Finish() const;

 private:
  const JobArguments& arguments_;
  Interrupt interrupt_;  // Before the executor, which starts threads.
  service::jobs::Registry registry_;
  service::jobs::CommandExecutor executor_;
  std::vector<JobState> jobs_;
};

}  // namespace dbsync::cli
