#include "service/store/run_recorder.h"

#include <fmt/format.h>

#include "service/store/hook_table.h"
#include "service/store/lease_table.h"
#include "service/store/orphan_table.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::store {

using records::RunRecord;
using records::Trigger;

bool RunRecorder::Begin(Connection& connection, const RunRecord& run) const {
  if (!lease_table::Take(connection, run.ticket, node_, rules_.lease)) return false;
  run_table::Insert(connection, run);
  return true;
}

void RunRecorder::ArmHooks(Connection& connection, const records::RunTicket& ticket, const Contract& contract) const {
  const Hooks& hooks = contract.hooks;
  if (!hooks.on_success.empty())
    hook_table::Arm(connection, ticket, hook_table::kOnSuccess, cipher_.Encrypt(hooks.on_success));
  if (!hooks.on_failure.empty())
    hook_table::Arm(connection, ticket, hook_table::kOnFailure, cipher_.Encrypt(hooks.on_failure));
  if (contract.sla && !hooks.on_sla.empty() && ticket.trigger != Trigger::kSchedule) {
    hook_table::ArmSla(connection, ticket.id, ticket.due, ticket.due + *contract.sla, cipher_.Encrypt(hooks.on_sla));
  }
}

void RunRecorder::End(Connection& connection, const RunRecord& run) const {
  // A command runs on without its lease, so the end that it reports is the true one.
  if (!lease_table::Release(connection, run.ticket.run_id) && run.ticket.trigger != Trigger::kCommand) return;
  run_table::End(connection, run);
  run_table::Prune(connection, run, rules_.history);
  hook_table::Fire(connection, run);
  if (run.job.status == Status::kDone && run.ticket.trigger != Trigger::kCommand)
    orphan_table::Clear(connection, run.ticket.id);
}

std::size_t RunRecorder::FailLostRuns(Connection& connection, Time now, bool has_renewed) const {
  const std::vector<lease_table::LostRun> lost = lease_table::LostRuns(connection, node_, has_renewed);
  for (const auto& [run_id, was_committing, receipt] : lost) {
    std::optional<RunRecord> run = run_table::Find(connection, run_id);
    if (!run) {
      lease_table::Release(connection, run_id);
      continue;
    }
    const records::RunTicket& ticket = run->ticket;
    run->job.status = Status::kError;
    run->job.error =
        fmt::format("the process that ran it ({}) {}", ticket.node,
                    was_committing ? "was lost after it had begun to commit" : "died or stopped answering");
    run->job.end_time = now;
    End(connection, *run);
    if (ticket.trigger != Trigger::kCommand) orphan_table::Add(connection, *run, receipt);
    if (ticket.trigger == Trigger::kSchedule &&
        run_table::ForTimeDue(connection, ticket.id, ticket.due).size() < kMostAttempts) {
      schedule_table::Redo(connection, ticket.id, ticket.due);
    }
  }
  return lost.size();
}

}  // namespace dbsync::service::store
