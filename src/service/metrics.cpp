#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <utility>
#include <vector>

namespace dbsync::service {
namespace {

using records::RunRecord;
using schedules::HealthOverview;
using schedules::ScheduleReport;
using Families = std::vector<prometheus::MetricFamily>;

double Seconds(Time::duration duration) { return std::chrono::duration<double>(duration).count(); }

prometheus::Histogram& AddHistogram(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  const prometheus::Histogram::BucketBoundaries seconds = {0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add({}, seconds);
}

prometheus::MetricFamily& AddGauge(Families& families, std::string name, std::string help) {
  return families.emplace_back(
      prometheus::MetricFamily{std::move(name), std::move(help), prometheus::MetricType::Gauge});
}

void AddGauge(Families& families, std::string name, std::string help, std::size_t value) {
  AddGauge(families, std::move(name), std::move(help)).metric.emplace_back().gauge.value = static_cast<double>(value);
}

const std::string& IdOf(const ScheduleReport& report) { return report.schedule.id; }
const std::string& IdOf(const std::pair<const std::string, RunRecord>& run) { return run.first; }
const ScheduleReport& SubjectOf(const ScheduleReport& report) { return report; }
const JobState& SubjectOf(const std::pair<const std::string, RunRecord>& run) { return run.second.job; }

// One series for each of `subjects` for which `measure` has a value.
template <typename Subjects, typename Measure>
void AddGaugeById(Families& families, std::string name, std::string help, const Subjects& subjects, Measure measure) {
  prometheus::MetricFamily& family = AddGauge(families, std::move(name), std::move(help));
  for (const auto& subject : subjects) {
    const std::optional<double> value = measure(SubjectOf(subject));
    if (!value) continue;
    prometheus::ClientMetric& series = family.metric.emplace_back();
    series.label.push_back({"id", IdOf(subject)});
    series.gauge.value = *value;
  }
}

std::optional<double> UnixSeconds(std::optional<Time> time) {
  return time ? std::optional(Seconds(time->time_since_epoch())) : std::nullopt;
}

void AddJobGauges(Families& families, const HealthOverview& overview) {
  AddGaugeById(families, "dbsync_job_progress_ratio", "The share of a live job that is done.", overview.live,
               [](const JobState& job) { return job.progress.pct / 100; });
  AddGaugeById(families, "dbsync_last_run_failed", "1 if the id's last run failed.", overview.latest,
               [](const JobState& job) { return job.status == Status::kError; });
  AddGaugeById(families, "dbsync_last_run_end_timestamp_seconds", "When the id's last run ended.", overview.latest,
               [](const JobState& job) { return UnixSeconds(job.end_time); });
  AddGaugeById(families, "dbsync_last_run_changed_rows", "Rows that the id's last run wrote or deleted.",
               overview.latest, [](const JobState& job) { return job.progress.counts.Changed(); });
}

void AddScheduleGauges(Families& families, const HealthOverview& overview) {
  AddGaugeById(families, "dbsync_schedule_next_run_timestamp_seconds", "When an active schedule is due.",
               overview.schedules, [](const ScheduleReport& report) { return UnixSeconds(report.schedule.Due()); });
  AddGaugeById(families, "dbsync_schedule_late_seconds", "How long a scheduled run is overdue, if it is late.",
               overview.schedules, [](const ScheduleReport& report) { return Seconds(report.late_by); });
  AddGaugeById(families, "dbsync_schedule_stuck", "1 if the schedule's run is past its sla or makes no progress.",
               overview.schedules,
               [](const ScheduleReport& report) { return report.health == schedules::Health::kStuck; });
}

}  // namespace

struct Metrics::Totals {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& runs =
      prometheus::BuildCounter().Name("dbsync_runs_total").Help("Runs that ended on this node.").Register(registry);
  prometheus::Family<prometheus::Counter>& rows =
      prometheus::BuildCounter().Name("dbsync_rows_total").Help("Rows that done runs changed.").Register(registry);
  prometheus::Histogram& duration = AddHistogram(registry, "dbsync_run_duration_seconds", "From start to end.");
  prometheus::Histogram& delay = AddHistogram(registry, "dbsync_run_delay_seconds", "From the due time to the start.");

  prometheus::Counter& Runs(Status status) { return runs.Add({{"status", std::string(ToString(status))}}); }

  void AddRows(const Counts& counts) {
    rows.Add({{"change", "inserted"}}).Increment(static_cast<double>(counts.inserted));
    rows.Add({{"change", "updated"}}).Increment(static_cast<double>(counts.updated));
    rows.Add({{"change", "deleted"}}).Increment(static_cast<double>(counts.deleted));
  }
};

Metrics::Metrics() : totals_(std::make_unique<Totals>()) {
  // A series that starts at zero shows its first increase.
  for (const Status status : {Status::kDone, Status::kError, Status::kCancelled}) totals_->Runs(status);
  totals_->AddRows({});
}

Metrics::~Metrics() = default;

void Metrics::Count(const RunRecord& ended) {
  const JobState& job = ended.job;
  totals_->Runs(job.status).Increment();
  totals_->duration.Observe(Seconds(*job.end_time - job.start_time));
  totals_->delay.Observe(Seconds(job.start_time - ended.ticket.due));
  if (job.status == Status::kDone) totals_->AddRows(job.progress.counts);
}

std::string Metrics::Scrape(const HealthOverview& overview, const NodeState& node) const {
  Families families = totals_->registry.Collect();
  AddGauge(families, "dbsync_workers", "Workers of this node.", node.workers);
  AddGauge(families, "dbsync_workers_busy", "Workers of this node that have a run.", node.busy_workers);
  AddGauge(families, "dbsync_runs_queued", "Runs that were asked of this node and wait for a worker.",
           node.queued_runs);
  AddGauge(families, "dbsync_contract_files_broken", "Files under --contracts that have a problem.", node.broken_files);
  AddGauge(families, "dbsync_hooks_pending", "Calls of hooks that were tried and are not yet delivered.",
           overview.pending_hooks);
  AddJobGauges(families, overview);
  AddScheduleGauges(families, overview);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace dbsync::service
