#include "service/jobs/job_executor.h"

#include <exception>
#include <utility>

#include "core/alarm.h"
#include "core/duration.h"
#include "service/store/orphan_table.h"
#include "transfer/sync.h"

namespace dbsync::service::jobs {

using records::Trigger;

JobExecutor::JobExecutor(Registry& registry, store::Store* store) : registry_(registry), store_(store) {
  if (store != nullptr) leases_.emplace(*store);
}

std::shared_ptr<Run> JobExecutor::Enqueue(const Contract& contract, records::RunTicket ticket) {
  std::shared_ptr<Run> run = registry_.Create(std::move(ticket), Now());
  if (!run || store_ == nullptr) return run;
  const std::shared_ptr<const records::RunRecord> queued = run->Snapshot();
  bool has_begun = false;
  const auto begin = [&](store::Connection& connection) {
    const store::RunRecorder& recorder = store_->recorder();
    recorder.FailLostRuns(connection, Now(), false);
    has_begun = recorder.Begin(connection, *queued);
    if (has_begun && queued->ticket.trigger != Trigger::kCommand)
      recorder.ArmHooks(connection, queued->ticket, contract);
  };
  try {
    if (!store_->Record(begin)) return run;
  } catch (const Error&) {
    registry_.Remove(*run);
    throw;
  }
  if (!has_begun) {
    registry_.Remove(*run);
    return nullptr;
  }
  leases_->Hold(run);
  return run;
}

std::shared_ptr<Run> JobExecutor::EnqueueClaimed(const records::RunTicket& ticket) {
  std::shared_ptr<Run> run;
  while (!(run = registry_.Create(ticket, Now()))) {
    // The store gave the id to this run, so the other has lost its lease or is about to be refused one.
    if (const std::shared_ptr<Run> other = registry_.Find(ticket.id)) registry_.Remove(*other);
  }
  leases_->Hold(run);
  return run;
}

std::optional<ErrorKind> JobExecutor::Execute(Run& run, const Contract& contract, SyncOptions options) {
  Job& job = run.job();
  job.Start(Now());
  for (const std::string& notice : contract.notices) job.Notice(notice);
  options.full |= contract.full;
  std::optional<ErrorKind> failure;
  try {
    const Alarm timeout(contract.timeout, [&] {
      run.Stop({Status::kError, "cancelled at its timeout of " + FormatDuration(*contract.timeout)});
    });
    if (run.stop_token().stop_requested()) throw Error(ErrorKind::kCancelled, "cancelled before it started");
    if (run.ticket().trigger != Trigger::kCommand) EnableTakeover(run, contract, options);
    Sync(contract, options, job, run.stop_token());
  } catch (const std::exception& cause) {
    const auto* error = dynamic_cast<const Error*>(&cause);
    failure = error != nullptr ? error->kind() : ErrorKind::kConnection;
    // Whatever a stopped engine throws is an effect of the stop, but an unknown commit outcome must be reported.
    const std::optional<Run::Failure> reason = failure == ErrorKind::kCommitUnknown ? std::nullopt : run.StopReason();
    job.Fail(reason ? reason->status : Status::kError, reason ? reason->error : cause.what());
  }
  End(run);
  return failure;
}

void JobExecutor::Abandon(Run& run, Run::Failure failure) {
  run.job().Fail(failure.status, std::move(failure.error));
  End(run);
}

void JobExecutor::EnableTakeover(Run& run, const Contract& contract, SyncOptions& options) {
  store_->database().Use(
      [&](store::Connection& connection) { options.takeover = store::orphan_table::For(connection, run.ticket()); });
  // A node that freezes after the fencing check may still commit. So its lease may expire only if the run is sure to be
  // repeated by a node that can end its sessions; otherwise the lease is pinned.
  const bool pins = run.ticket().trigger != Trigger::kSchedule || !CanEvict(contract.dest);
  options.before_commit = [this, &run, pins](const std::string& receipt) { leases_->Fence(run, receipt, pins); };
}

void JobExecutor::End(Run& run) {
  run.End(Now(), [this](const records::RunRecord& ended) {
    if (leases_) leases_->Release(ended);
  });
}

}  // namespace dbsync::service::jobs
