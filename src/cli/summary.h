#pragma once

#include <string>

#include "core/job.h"

namespace dbsync::cli {

/// A line for each table of a job that is done, and a closing one. After a dry run, it says what a run would do.
std::string SummaryTable(const JobState& job, bool dry_run);

}  // namespace dbsync::cli
