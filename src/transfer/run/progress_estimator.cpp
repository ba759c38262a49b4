#include "transfer/run/progress_estimator.h"

#include <algorithm>
#include <cmath>

namespace dbsync {

ProgressEstimator::Step::Step(ProgressEstimator& meter, double work, Seconds expected)
    : meter_(meter), work_(work), expected_(expected) {
  const std::lock_guard lock(meter_.mutex_);
  if (expected_.count() > 0) meter_.timed_.push_back(this);
}

ProgressEstimator::Step::~Step() {
  const std::lock_guard lock(meter_.mutex_);
  meter_.timed_.remove(this);
  if (std::uncaught_exceptions() == 0) Reach(1);
}

void ProgressEstimator::Step::Advance(double share) {
  const std::lock_guard lock(meter_.mutex_);
  Reach(share_ + share);
}

void ProgressEstimator::Step::Reach(double share) {
  share = std::clamp(share, share_, 1.0);
  const double work = std::min((share - share_) * work_, meter_.left_);
  if (work > 0) meter_.done_ += (1 - meter_.done_) * work / meter_.left_;
  meter_.left_ -= work;
  share_ = share;
  meter_.job_.Advance(meter_.done_);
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

}  // namespace dbsync
