#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "core/job.h"

namespace dbsync {

using Seconds = std::chrono::duration<double>;

/// Turns steps of work into the job's Pct. Work is in any unit that grows with time. Any thread may use it.
class ProgressEstimator {
 public:
  /// A part of the work, all of which counts as done when the step ends.
  class Step {
   public:
    /// With `expected`, the step is one silent wait for a server, and its share grows with the clock.
    Step(ProgressEstimator& meter, double work, Seconds expected = {});
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

    /// Counts `share` more of the step as done. Shares past the whole are ignored, as estimates may be low.
    void Advance(double share);

   private:
    friend ProgressEstimator;
    void Reach(double share);  // Needs the meter's mutex.

    ProgressEstimator& meter_;
    double work_;
    Seconds expected_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double share_ = 0;  // Guarded by the meter's mutex.
  };

  explicit ProgressEstimator(Job& job);

  /// Says how much work is left from now on. What is done keeps its share, so Pct does not go back.
  void Expect(double work);
  /// Says that so much more, or less, is left than was expected.
  void Correct(double work);

 private:
  void Tick(const std::stop_token& stop);

  Job& job_;
  std::mutex mutex_;
  double done_ = 0;         // Guarded by mutex_; a share of the job.
  double left_ = 0;         // Guarded by mutex_.
  std::list<Step*> timed_;  // Guarded by mutex_.
  std::jthread ticker_;
};

}  // namespace dbsync
