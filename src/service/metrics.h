#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "service/records/run_record.h"
#include "service/schedules/health.h"

namespace dbsync::service {

/// Prometheus metrics. Counters and histograms cover this process's runs, and gauges all that shares the store.
/// Any thread may call any method.
class Metrics {
 public:
  struct NodeState {
    std::size_t workers = 0;
    std::size_t busy_workers = 0;
    std::size_t queued_runs = 0;
    std::size_t broken_files = 0;
  };

  Metrics();
  ~Metrics();

  void Count(const records::RunRecord& ended);

  /// In the text format.
  std::string Scrape(const schedules::HealthOverview& overview, const NodeState& node) const;

 private:
  struct Totals;
  std::unique_ptr<Totals> totals_;
};

}  // namespace dbsync::service
