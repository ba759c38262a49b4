#include "service/schedules/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/duration.h"

namespace dbsync::service::schedules {
namespace {

using jobs::Run;
using std::chrono::milliseconds;

// Other processes change the store, and the clock may jump, with nobody to wake this one.
constexpr milliseconds kLongestDelay(500);

Run::Failure ServerStopped() { return {Status::kCancelled, "cancelled because the server stopped"}; }

void LogEnd(const JobState& job) {
  const Counts& counts = job.progress.counts;
  const std::string took = FormatDuration(std::chrono::floor<milliseconds>(*job.end_time - job.start_time));
  if (job.status == Status::kDone) {
    spdlog::info("{}: done in {}: {} inserted, {} updated, {} deleted", job.id, took, counts.inserted, counts.updated,
                 counts.deleted);
  } else {
    spdlog::log(job.status == Status::kError ? spdlog::level::err : spdlog::level::warn, "{}: {}", job.id, job.error);
  }
}

void LogItems(const JobState& job, spdlog::level::level_enum level) {
  for (const std::string& notice : job.notices) spdlog::log(level, "{}: {}", job.id, notice);
  for (const Transferable& item : job.items) {
    spdlog::log(level, "{}: {} {}: {}, {} source rows, {} changed", job.id, item.table, item.partition,
                ToString(item.status), item.counts.source, item.counts.Changed());
  }
}

}  // namespace

Dispatcher::Dispatcher(Limits limits, store::Store& store, jobs::JobExecutor& executor,
                       store::ScheduleRepository& repository, ContractSource contracts, Listener on_end)
    : limits_(limits),
      store_(store),
      executor_(executor),
      repository_(repository),
      contracts_(std::move(contracts)),
      on_end_(std::move(on_end)),
      ticker_("scheduler", std::chrono::hours(1), [this] { return Dispatch(); }),
      workers_(limits.workers) {
  Wake();  // Not before the workers exist.
}

Dispatcher::~Dispatcher() { CancelAll(); }

Dispatcher::Admission Dispatcher::Submit(ContractPtr contract, Source source, Listener on_end) {
  // One at a time, so that the room in the queue is still there when the store has admitted the run.
  const std::lock_guard admitting(admitting_);
  const Load before = load();
  if (is_draining_) return {Verdict::kStopping};
  if (before.running + before.queued >= limits_.workers + limits_.queue) return {Verdict::kQueueFull};
  records::RunTicket ticket = records::NewTicket(contract->id, records::Trigger::kRequest, store_.Now());
  ticket.asks_for_schedule = source == Source::kSchedule;
  std::shared_ptr<Run> run = executor_.Enqueue(*contract, std::move(ticket));
  if (!run) return {Verdict::kAlreadyRunning};
  const store::Urgency urgency = {contract->schedule.value_or(ScheduleSpec()).priority, run->ticket().due};
  {
    const std::lock_guard lock(mutex_);
    queue_.emplace(urgency, Task{run, [contract = std::move(contract)] { return contract; }, std::move(on_end)});
  }
  Wake();
  return {before.running + before.queued < limits_.workers ? Verdict::kStarting : Verdict::kWaiting, run};
}

void Dispatcher::Wake() { ticker_.Wake(); }

void Dispatcher::Drain() {
  const std::scoped_lock nothing_starts(admitting_, deciding_);
  is_draining_ = true;
  // A run that was told that it is starting does start.
  while (StartNext(false)) {
  }
  {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : queue_) entry.second.run->Stop(ServerStopped());
  }
  DropStopped();
}

void Dispatcher::CancelAll() {
  Drain();
  std::unique_lock lock(mutex_);
  const std::set<std::shared_ptr<Run>> running = running_;
  lock.unlock();
  for (const std::shared_ptr<Run>& run : running) run->Stop(ServerStopped());
}

Dispatcher::Load Dispatcher::load() const {
  const std::lock_guard lock(mutex_);
  return {running_.size(), queue_.size()};
}

milliseconds Dispatcher::Dispatch() {
  const std::lock_guard deciding(deciding_);
  if (is_draining_) return kLongestDelay;
  DropStopped();
  if (store_.Now() < last_poll_) repository_.Rewind();
  last_poll_ = store_.Now();
  const std::optional<Time> due = repository_.EarliestDue();
  const bool is_any_due = due && *due <= store_.Now();
  if (StartNext(is_any_due)) return milliseconds(0);
  if (!due) return kLongestDelay;
  // What is due and cannot start waits for a worker, which wakes us; later times must not wait behind it for long.
  if (is_any_due) return load().running == limits_.workers ? kLongestDelay : milliseconds(25);
  return std::clamp(std::chrono::ceil<milliseconds>(*due - store_.Now()), milliseconds(0), kLongestDelay);
}

void Dispatcher::DropStopped() {
  std::vector<Task> stopped;
  {
    const std::lock_guard lock(mutex_);
    for (auto entry = queue_.begin(); entry != queue_.end();) {
      const auto place = entry++;
      if (place->second.run->stop_token().stop_requested())
        stopped.push_back(std::move(queue_.extract(place).mapped()));
    }
  }
  for (const Task& task : stopped) {
    executor_.Abandon(*task.run, *task.run->StopReason());
    NotifyEnd(task, ErrorKind::kCancelled);
  }
}

bool Dispatcher::StartNext(bool is_any_due) {
  std::unique_lock lock(mutex_);
  if (running_.size() == limits_.workers) return false;
  if (is_any_due) {
    const auto first_queued = queue_.empty() ? std::nullopt : std::optional(queue_.begin()->first);
    // Schedules whose database is down may each hang until a timeout, so they get half of the workers at most.
    const bool even_failing = failing_ < std::max<std::size_t>(1, limits_.workers / 2);
    lock.unlock();
    std::optional<store::ScheduleRepository::Claim> claim = repository_.ClaimNext(first_queued, even_failing);
    lock.lock();
    if (claim) {
      const auto contract = [this, schedule = std::move(claim->schedule)] { return contracts_(schedule); };
      Start({executor_.EnqueueClaimed(claim->ticket), contract, {}, claim->is_failing});
      return true;
    }
  }
  if (queue_.empty()) return false;
  Start(std::move(queue_.extract(queue_.begin()).mapped()));
  return true;
}

void Dispatcher::Start(Task task) {
  running_.insert(task.run);
  failing_ += task.is_failing ? 1 : 0;
  workers_.Post([this, task = std::move(task)] {
    const std::optional<ErrorKind> failure = Work(task);
    {
      const std::lock_guard lock(mutex_);
      running_.erase(task.run);
      failing_ -= task.is_failing ? 1 : 0;
    }
    Wake();
    NotifyEnd(task, failure);  // Last, so that a caller who is told of the end finds the worker free.
  });
}

std::optional<ErrorKind> Dispatcher::Work(const Task& task) {
  Run& run = *task.run;
  ContractPtr contract;
  SyncOptions options{.memory = &store_.memory()};
  try {
    contract = task.contract();
    owners_.Register(run.ticket(), options);
    const Hooks& hooks = contract->hooks;
    if (run.ticket().trigger == records::Trigger::kSchedule &&
        !(hooks.on_success.empty() && hooks.on_failure.empty())) {
      store_.Record(
          [&](store::Connection& connection) { store_.recorder().ArmHooks(connection, run.ticket(), *contract); });
    }
  } catch (const std::exception& error) {
    executor_.Abandon(
        run, {Status::kError,
              fmt::format("cannot start the {}: {}", run.ticket().RunsSchedule() ? "schedule" : "job", error.what())});
    return contract ? ErrorKind::kConnection : ErrorKind::kContract;
  }
  spdlog::debug("{}: started", contract->id);
  const std::optional<ErrorKind> failure = executor_.Execute(run, *contract, std::move(options));
  const auto level = contract->verbose ? spdlog::level::info : spdlog::level::debug;
  if (spdlog::should_log(level)) LogItems(run.job().Update(), level);
  return failure;
}

void Dispatcher::NotifyEnd(const Task& task, std::optional<ErrorKind> failure) const {
  const std::shared_ptr<const records::RunRecord> ended = task.run->Snapshot();
  LogEnd(ended->job);
  on_end_(*ended, failure);
  if (task.on_end) task.on_end(*ended, failure);
}

}  // namespace dbsync::service::schedules
