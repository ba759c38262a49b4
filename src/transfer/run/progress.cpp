#include "transfer/run/progress.h"

#include <cmath>
#include <condition_variable>

namespace dbsync::run {
namespace {

/// Picking rows out costs more than reading as many in a run.
double PickingWork(const TablePlan& plan, double share) { return ReadingWork(plan) * std::min(4 * share, 1.0); }

}  // namespace

ProgressEstimator::Step::Step(ProgressEstimator& estimator, double work, Seconds expected)
    : estimator_(estimator), work_(work), expected_(expected) {
  const std::lock_guard lock(estimator_.mutex_);
  if (expected_.count() > 0) estimator_.timed_.push_back(this);
}

ProgressEstimator::Step::~Step() {
  const std::lock_guard lock(estimator_.mutex_);
  estimator_.timed_.remove(this);
  if (std::uncaught_exceptions() == 0) Reach(1);
}

void ProgressEstimator::Step::Advance(double share) {
  const std::lock_guard lock(estimator_.mutex_);
  Reach(share_ + share);
}

void ProgressEstimator::Step::Creep() {
  const std::lock_guard lock(estimator_.mutex_);
  Reach(share_ + (1 - share_) / 500);
}

void ProgressEstimator::Step::Reach(double share) {
  share = std::clamp(share, share_, 1.0);
  const double work = std::min((share - share_) * work_, estimator_.left_);
  if (work > 0) estimator_.done_ += (1 - estimator_.done_) * work / estimator_.left_;
  estimator_.left_ -= work;
  share_ = share;
  estimator_.job_.Advance(estimator_.done_);
}

ProgressEstimator::ProgressEstimator(Job& job)
    : job_(job), ticker_([this](const std::stop_token& stop) { Tick(stop); }) {}

void ProgressEstimator::Expect(double work) {
  const std::lock_guard lock(mutex_);
  left_ = work;
}

void ProgressEstimator::Correct(double work) {
  const std::lock_guard lock(mutex_);
  left_ = std::max(left_ + work, 0.0);
}

void ProgressEstimator::Tick(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPause(20);
  constexpr double kSteadyUntil = 0.8;
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  while (!sleeper.wait_for(lock, stop, kPause, [&] { return stop.stop_requested(); })) {
    for (Step* step : timed_) {
      // A step that takes longer than expected slows down, and never reaches its end by the clock.
      const double elapsed = (std::chrono::steady_clock::now() - step->start_) / step->expected_;
      step->Reach(elapsed < kSteadyUntil ? elapsed : 1 - (1 - kSteadyUntil) * std::pow(kSteadyUntil / elapsed, 2));
    }
  }
}

double ReadingWork(const TablePlan& plan) {
  constexpr double kBytesPerSecond = 3e8;
  return 0.001 + static_cast<double>(plan.Bytes()) / kBytesPerSecond;
}

double IndexWork(const TablePlan& plan) {
  constexpr double kShareOfLoad = 0.3;
  const Table& table = plan.dest.table;
  return ReadingWork(plan) * kShareOfLoad * static_cast<double>(table.indexes.size() - (table.clustered ? 1 : 0));
}

double WritingWork(std::uint64_t rows) {
  constexpr double kRowsPerSecond = 1.2e5;
  return static_cast<double>(rows) / kRowsPerSecond;
}

double CompareWork(const TablePlan& plan, double scan) {
  constexpr double kUsualShareOfBuckets = 0.03;
  return scan > 0 ? scan + PickingWork(plan, kUsualShareOfBuckets) : ReadingWork(plan);
}

void CompareProgress::Scanning(std::uint64_t guessed_rows) {
  constexpr double kRowsPerBucket = 32;
  const double share =
      kRowsPerBucket * static_cast<double>(guessed_rows) / static_cast<double>(plan_.source.table.rows + 1);
  const double work = std::max(reading_, PickingWork(plan_, share));
  estimator_.Correct(work - std::exchange(reading_, work));
  step_.emplace(estimator_, scan_, Seconds(scan_));
}

void CompareProgress::Reading(double share, bool is_picked) {
  const double work = is_picked ? PickingWork(plan_, share) : ReadingWork(plan_);
  estimator_.Correct(work - reading_ - (step_ ? 0 : scan_));
  rows_ += share * static_cast<double>(plan_.source.table.rows + plan_.dest.table.rows);
  step_.emplace(estimator_, work);
}

void CompareProgress::WillWrite(std::uint64_t at_least) {
  const std::lock_guard lock(mutex_);
  if (at_least > writes_) estimator_.Correct(WritingWork(at_least - std::exchange(writes_, at_least)));
}

}  // namespace dbsync::run
