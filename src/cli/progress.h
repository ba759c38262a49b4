#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <thread>

#include "core/job.h"
#include "service/jobs/registry.h"

namespace dbsync::cli {

/// As "shop  42%  830,000 rows  412,000 rows/s  3.1s left". Given a terminal's `width`, it has a bar and fits.
std::string ProgressLine(const JobState& job, std::chrono::milliseconds elapsed, std::size_t width = 0);

/// Shows a job on standard error for as long as it lives: as a bar on a terminal, else as a line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay(const service::jobs::Registry& registry, std::string id);

 private:
  std::jthread thread_;
};

}  // namespace dbsync::cli
