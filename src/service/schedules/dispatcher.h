#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "service/jobs/job_executor.h"
#include "service/schedules/owners.h"
#include "service/store/schedule_repository.h"
#include "service/support/thread_pool.h"
#include "service/support/ticker.h"

namespace dbsync::service::schedules {

/// Gives a bounded number of workers to the runs that were asked for and to the schedules that are due, the most
/// urgent first. One thread decides, and sleeps until the next due time. Any thread may call any method.
///
/// A due time is taken from the store only when a worker is free for it, so a busy node leaves it to the others.
class Dispatcher {
 public:
  struct Limits {
    std::size_t workers = 8;
    std::size_t queue = 1000;  ///< Runs that were asked for and wait for a worker.
  };

  using ContractPtr = std::shared_ptr<const Contract>;
  /// Gives a schedule's contract, or throws.
  using ContractSource = std::function<ContractPtr(const records::Schedulable&)>;
  /// Gets a run that has ended, with the kind of error if it is not done.
  using Listener = std::function<void(const records::RunRecord&, std::optional<ErrorKind>)>;

  /// `on_end` is called for every run.
  Dispatcher(Limits limits, store::Store& store, jobs::JobExecutor& executor, store::ScheduleRepository& repository,
             ContractSource contracts, Listener on_end);

  /// Cancels what still runs, and waits for it.
  ~Dispatcher();

  enum class Verdict { kStarting, kWaiting, kAlreadyRunning, kQueueFull, kStopping };

  struct Admission {
    Verdict verdict;
    std::shared_ptr<jobs::Run> run;  ///< For kStarting and kWaiting.
  };

  /// Whose contract a request runs.
  enum class Source { kCaller, kSchedule };

  /// Queues a run of `contract`. If it is admitted, `on_end`, which may be empty, is called at its end.
  Admission Submit(ContractPtr contract, Source source, Listener on_end);

  /// Looks at the queue and the schedules now.
  void Wake();

  /// Starts no more runs, and cancels those that wait.
  void Drain();

  /// Cancels the runs that have started, too.
  void CancelAll();

  struct Load {
    std::size_t running = 0;
    std::size_t queued = 0;
  };

  Load load() const;
  const Limits& limits() const { return limits_; }

 private:
  struct Task {
    std::shared_ptr<jobs::Run> run;
    std::function<ContractPtr()> contract;
    Listener on_end;
    bool is_failing = false;
  };

  std::chrono::milliseconds Dispatch();
  void DropStopped();
  bool StartNext(bool is_any_due);  // Needs deciding_.
  void Start(Task task);            // Needs mutex_.
  std::optional<ErrorKind> Work(const Task& task);
  void NotifyEnd(const Task& task, std::optional<ErrorKind> failure) const;

  const Limits limits_;
  store::Store& store_;
  jobs::JobExecutor& executor_;
  store::ScheduleRepository& repository_;
  const ContractSource contracts_;
  const Listener on_end_;
  Owners owners_{store_};
  Time last_poll_ = Time::max();  // Used by the ticker alone.

  mutable std::mutex mutex_;
  std::multimap<store::Urgency, Task> queue_;     // Guarded by mutex_.
  std::set<std::shared_ptr<jobs::Run>> running_;  // Guarded by mutex_.
  std::size_t failing_ = 0;  // Guarded by mutex_. Those of running_ whose schedule failed last time.

  std::mutex admitting_;      // Held while a run is put in the queue.
  std::mutex deciding_;       // Held while runs are started.
  bool is_draining_ = false;  // Changed under both of them.

  support::Ticker ticker_;
  support::ThreadPool workers_;  // Last, for its tasks wake the ticker.
};

}  // namespace dbsync::service::schedules
