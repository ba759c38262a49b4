#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "core/job.h"
#include "transfer/model/table_plan.h"

namespace dbsync::run {

using Seconds = std::chrono::duration<double>;

/// Turns steps of work into the job's Pct. Work is in any unit that grows with time. Any thread may use it.
class ProgressEstimator {
 public:
  /// A part of the work, all of which counts as done when the step ends.
  class Step {
   public:
    /// With `expected`, the step is one silent wait for a server, and its share grows with the clock.
    Step(ProgressEstimator& estimator, double work, Seconds expected = {});
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

    /// Counts `share` more of the step as done. Shares past the whole are ignored, as estimates may be low.
    void Advance(double share);

    /// For work of unknown size: counts a small share of what is left as done.
    void Creep();

   private:
    friend ProgressEstimator;
    void Reach(double share);  // Needs the estimator's mutex.

    ProgressEstimator& estimator_;
    double work_;
    Seconds expected_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double share_ = 0;  // Guarded by the estimator's mutex.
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

// How many seconds the steps for one table should take, which is their share of the job.

double ReadingWork(const TablePlan& plan);
double IndexWork(const TablePlan& plan);
double WritingWork(std::uint64_t rows);

/// `scan` is what the bucket index expects, if there is one.
double CompareWork(const TablePlan& plan, double scan);

/// Watches one table's compare, and corrects the estimates as they prove wrong.
class CompareProgress {
 public:
  CompareProgress(ProgressEstimator& estimator, const TablePlan& plan, double scan)
      : estimator_(estimator), plan_(plan), scan_(scan), reading_(CompareWork(plan, scan) - scan) {}

  void Scanning(std::uint64_t guessed_rows);

  /// `share` of the table is about to be read: all of it, or rows that are picked out.
  void Reading(double share, bool is_picked);

  // Any thread may call these three.
  void Read(std::int64_t rows) { step_->Advance(kReadingShare * static_cast<double>(rows) / rows_); }
  void Matched(std::uint64_t rows) { step_->Advance((1 - kReadingShare) * static_cast<double>(rows) / rows_); }
  void WillWrite(std::uint64_t at_least);

 private:
  static constexpr double kReadingShare = 0.85;

  ProgressEstimator& estimator_;
  const TablePlan& plan_;
  double scan_;
  double reading_;
  double rows_ = 1;
  std::optional<ProgressEstimator::Step> step_;
  std::mutex mutex_;
  std::uint64_t writes_ = 0;  // Guarded by mutex_.
};

}  // namespace dbsync::run
