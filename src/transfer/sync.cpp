#include "transfer/sync.h"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <thread>

#include "core/alarm.h"
#include "core/error.h"
#include "transfer/drivers/drivers.h"
#include "transfer/run/attempt.h"

namespace dbsync {
namespace {

using std::chrono::milliseconds;

/// Together they outlast a server's restart.
constexpr std::array kPauses = {milliseconds(100), milliseconds(400), milliseconds(1500), milliseconds(4000),
                                milliseconds(10'000)};

/// Drops the work tables of a failed attempt, over a connection of its own. What stays goes with the next run.
void CleanUp(const Contract& contract, const std::vector<TableName>& tables, const std::string& lock_part,
             const std::stop_token& cancel) {
  const auto give_up = std::make_unique<std::stop_source>();  // On the stack, GCC 12 takes it for uninitialised.
  const std::jthread timer([&](const std::stop_token& done) {
    constexpr milliseconds kStep(100);
    milliseconds left(30'000);
    for (; left.count() > 0 && SleepFor(kStep, done); left -= kStep)
      left = cancel.stop_requested() ? std::min(left, milliseconds(900)) : left;
    if (left.count() <= 0) give_up->request_stop();
  });
  try {
    const auto database = DriverFor(contract.dest, AllDrivers())
                              .open(contract.dest, {.is_dest = true, .write = true, .stop = give_up->get_token()});
    if (tables.empty() || database->WorkName(tables.front()) == tables.front()) return;
    const auto session = database->Connect(give_up->get_token());
    session->Lock({tables, lock_part});
    for (const TableName& table : tables) session->loader().Discard(database->WorkName(table));
  } catch (const Error&) {  // The failure that led here is the one to report.
  }
}

class Runner {
 public:
  Runner(const Contract& contract, const SyncOptions& options, Job& job, const std::stop_token& stop)
      : contract_(contract), options_(options), job_(job), stop_(stop), meter_(job) {
    options_.full = options.full || contract.full;
  }

  /// Tries until it succeeds, or fails in a way that trying again will not mend.
  void Persist(const std::string& lock_part, void (Attempt::*work)()) {
    try {
      Retry(lock_part, work);
    } catch (...) {
      // Only now, since the next attempt resumes from a work table.
      if (!unfinished_.empty()) CleanUp(contract_, unfinished_, lock_part, stop_);
      throw;
    }
    unfinished_.clear();
  }

 private:
  void Retry(const std::string& lock_part, void (Attempt::*work)()) {
    for (const auto* pause = kPauses.begin();; job_.Restart()) {
      const std::size_t verified = redo_.verified.size();
      try {
        Try(lock_part, work);
        options_.takeover = {};
        return;
      } catch (const Error& error) {
        ThrowIfStopped(stop_);
        if ((redo_.survey && !std::exchange(survey_, true)) || (redo_.full && !std::exchange(options_.full, true)) ||
            redo_.verified.size() > verified)
          continue;
        // After a lost commit, the next attempt checks its receipt. A server that went away
        // refuses connections for a while.
        const bool passing = error.kind() == ErrorKind::kTransient || error.kind() == ErrorKind::kCommitUnknown ||
                             (error.kind() == ErrorKind::kConnection && pause != kPauses.begin());
        if (!passing || pause == kPauses.end() || has_shown_rows_) throw;
        job_.Notice("tried again after: " + error.cause());
        SleepFor(*pause++, stop_);
      }
    }
  }

  void Try(const std::string& lock_part, void (Attempt::*work)()) {
    SyncOptions options = options_;
    // Differences that were shown cannot be taken back, so an attempt that has shown some is the last.
    if (options.on_difference) {
      options.on_difference = [&](const Difference& difference) {
        has_shown_rows_ = true;
        return options_.on_difference(difference);
      };
    }
    Attempt attempt(contract_, options, job_, meter_, redo_, stop_);
    try {
      attempt.Prepare({AllDrivers(), !options.dry_run, lock_part, {survey_, options.shard.count == 1}});
      attempt.CheckPlan(!options.dry_run);
      (attempt.*work)();
    } catch (...) {
      if (!attempt.receipt().empty()) options_.takeover.receipt = attempt.receipt();
      if (!attempt.unfinished().empty()) unfinished_ = attempt.unfinished();
      throw;
    }
  }

  const Contract& contract_;
  SyncOptions options_;
  Job& job_;
  std::stop_token stop_;
  ProgressEstimator meter_;
  Redo redo_;
  std::vector<TableName> unfinished_;
  bool survey_ = false;
  bool has_shown_rows_ = false;
};

}  // namespace

void Sync(const Contract& contract, const SyncOptions& options, Job& job, const std::stop_token& stop) {
  Runner runner(contract, options, job, stop);
  if (options.shard.count == 1) return runner.Persist("", &Attempt::Execute);
  // No shard can fill a table alone, so whichever comes first makes it, and each then inserts its share.
  if (!options.dry_run) runner.Persist("definitions", &Attempt::CreateMissing);
  runner.Persist(fmt::format("{}/{}", options.shard.index, options.shard.count), &Attempt::Execute);
}

std::vector<TableOutline> Outline(const Contract& contract, const SyncOptions& options, const std::stop_token& stop) {
  Job job(contract.id, "", {});
  ProgressEstimator meter(job);
  Redo redo;
  Attempt attempt(contract, options, job, meter, redo, stop);
  attempt.Prepare({AllDrivers()});
  if (!options.dry_run) attempt.CheckGrants();
  attempt.CheckPlan(false);
  return attempt.Outline();
}

bool CanEvict(const Endpoint& dest) { return DriverFor(dest, AllDrivers()).evict != nullptr; }

}  // namespace dbsync
