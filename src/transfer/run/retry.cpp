#include "transfer/run/retry.h"

#include <fmt/format.h>

#include <array>

#include "core/alarm.h"
#include "transfer/run/attempt.h"

namespace dbsync::run {
namespace {

using std::chrono::milliseconds;

/// Together they outlast a server's restart.
constexpr std::array kPauses = {milliseconds(100), milliseconds(400), milliseconds(1500), milliseconds(4000),
                                milliseconds(10'000)};

/// Drops the work tables of a failed attempt, over a connection of its own. What stays goes with the next run.
void CleanUp(const Endpoint& dest, const Driver& driver, const std::vector<TableName>& tables,
             const std::string& lock_part, const std::stop_token& cancel) {
  const auto give_up = std::make_unique<std::stop_source>();  // On the stack, GCC 12 takes it for uninitialised.
  const auto stop = [&] { give_up->request_stop(); };
  const Alarm limit(milliseconds(30'000), stop);
  std::optional<Alarm> hurry;
  const std::stop_callback on_cancel(cancel, [&] { hurry.emplace(milliseconds(800), stop); });
  try {
    const auto database = driver.open(dest, {.is_dest = true, .write = true, .stop = give_up->get_token()});
    if (!database->traits().has_work_tables) return;
    const auto session = database->Connect(give_up->get_token());
    session->Lock({tables, lock_part});
    for (const TableName& table : tables) session->loader().Discard(database->WorkName(table));
  } catch (const Error&) {  // The failure that led here is the one to report.
  }
}

plan::PlanRules RulesOf(const SyncOptions& options, const Precautions& precautions, std::span<const Driver> drivers) {
  return {.drivers = drivers,
          .definitions = {precautions.infer_types, options.shard.count == 1},
          .full = precautions.read_all,
          .shard = options.shard,
          .threads = options.threads};
}

class Retrier {
 public:
  Retrier(const Contract& contract, const SyncOptions& options, std::span<const Driver> drivers, Job& job,
          const std::stop_token& stop)
      : contract_(contract),
        options_(options),
        drivers_(drivers),
        job_(job),
        stop_(stop),
        progress_(job),
        precautions_{.read_all = options.full || contract.full},
        leftovers_{.takeover = options.takeover} {
    if (!options.on_difference) return;
    precautions_.infer_types = true;  // By the time that a value did not fit, rows might have been shown.
    options_.on_difference = [&](const Difference& difference) {
      const std::lock_guard lock(showing_);
      has_shown_rows_ = true;
      return options.on_difference(difference);
    };
  }

  /// Tries until it succeeds, or fails in a way that trying again will not fix.
  void Persist(const std::string& lock_part, void (Attempt::*work)()) {
    try {
      for (const auto* pause = kPauses.begin(); !Try(lock_part, work, pause);) job_.Restart();
    } catch (...) {
      // Only now, since the next attempt resumes from a work table.
      if (!leftovers_.unfinished.empty())
        CleanUp(contract_.dest, DriverFor(contract_.dest, drivers_), leftovers_.unfinished, lock_part, stop_);
      throw;
    }
    leftovers_ = {};
  }

 private:
  /// False if another attempt may succeed. Takes the next `pause` if that one has to wait.
  bool Try(const std::string& lock_part, void (Attempt::*work)(), const milliseconds*& pause) {
    plan::PlanRules rules = RulesOf(options_, precautions_, drivers_);
    rules.write = !options_.dry_run;
    rules.lock_part = lock_part;
    try {
      Environment environment{options_, precautions_, job_, progress_};
      (Attempt(contract_, rules, environment, leftovers_, stop_).*work)();
      return true;
    } catch (const Error& error) {
      ThrowIfStopped(stop_);
      if (has_shown_rows_) throw;  // They cannot be taken back.
      const auto* needs = dynamic_cast<const NeedsPrecautions*>(&error);
      if (needs != nullptr && precautions_.Add(needs->precautions)) return false;
      // After a lost commit, the next attempt checks its receipt. A server that went away refuses connections for a
      // while.
      const bool passing = error.kind() == ErrorKind::kTransient || error.kind() == ErrorKind::kCommitUnknown ||
                           (error.kind() == ErrorKind::kConnection && pause != kPauses.begin());
      if (!passing || pause == kPauses.end()) throw;
      job_.Notice("tried again after: " + error.cause());
      SleepFor(*pause++, stop_);
      return false;
    }
  }

  const Contract& contract_;
  SyncOptions options_;
  std::span<const Driver> drivers_;
  Job& job_;
  std::stop_token stop_;
  ProgressEstimator progress_;
  Precautions precautions_;
  Leftovers leftovers_;
  std::mutex showing_;
  bool has_shown_rows_ = false;  // Guarded by showing_ while an attempt runs.
};

}  // namespace

void SyncWithRetries(const Contract& contract, const SyncOptions& options, std::span<const Driver> drivers, Job& job,
                     const std::stop_token& stop) {
  Retrier retrier(contract, options, drivers, job, stop);
  if (options.shard.count == 1) return retrier.Persist("", &Attempt::Execute);
  // No shard can fill a table alone, so whichever comes first makes it, and each then inserts its share.
  if (!options.dry_run) retrier.Persist("definitions", &Attempt::CreateMissing);
  retrier.Persist(fmt::format("{}/{}", options.shard.index, options.shard.count), &Attempt::Execute);
}

std::vector<TableOutline> OutlineOnce(const Contract& contract, const SyncOptions& options,
                                      std::span<const Driver> drivers, const std::stop_token& stop) {
  Job job(contract.id, "", {});
  ProgressEstimator progress(job);
  const Precautions precautions{.read_all = options.full || contract.full};
  Environment environment{options, precautions, job, progress};
  Leftovers leftovers;
  plan::PlanRules rules = RulesOf(options, precautions, drivers);
  rules.definitions = {};
  return Attempt(contract, rules, environment, leftovers, stop).Outline();
}

}  // namespace dbsync::run
