#include "service/store/schedule_repository.h"

#include <utility>

#include "core/error.h"
#include "service/store/hook_table.h"
#include "service/store/run_table.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::store {
namespace {

using records::Schedulable;

void ArmSla(Connection& connection, const Schedulable& schedule, Time now) {
  if (!schedule.active || !schedule.next_run || schedule.encrypted_on_sla.empty()) return;
  const Time deadline = *schedule.next_run + schedule.sla;
  if (deadline > now)
    hook_table::ArmSla(connection, schedule.id, *schedule.next_run, deadline, schedule.encrypted_on_sla);
}

void DisarmSla(Connection& connection, const Schedulable& schedule, Time now) {
  if (schedule.next_run) hook_table::DisarmSla(connection, schedule.id, *schedule.next_run, now);
}

// A node may lack a zone that another had. That must fail this schedule's run, and not every claim after it.
void Advance(Schedulable& schedule, Time now) {
  try {
    schedule.Advance(now);
  } catch (const Error&) {
    schedule.next_run = now + std::chrono::minutes(1);
  }
}

}  // namespace

void ScheduleRepository::PutText(Connection& connection, const Contract& contract, const std::string& text) {
  Put(connection, contract, {.encrypted_contract = store_.cipher().Encrypt(text)});
}

void ScheduleRepository::PutFile(Connection& connection, const Contract& contract, const std::string& file) {
  Put(connection, contract, {.folder = folder_, .file = file});
}

void ScheduleRepository::Remove(Connection& connection, const Schedulable& schedule) {
  DisarmSla(connection, schedule, store_.Now());
  schedule_table::Remove(connection, schedule.id);
}

void ScheduleRepository::SetActive(Connection& connection, const Schedulable& schedule, bool active) {
  Schedulable changed = schedule;
  changed.SetActive(active, store_.Now());
  Save(connection, schedule, changed);
}

std::optional<ScheduleRepository::Claim> ScheduleRepository::ClaimNext(std::optional<Urgency> first_queued,
                                                                       bool even_failing) {
  std::optional<Claim> claim;
  store_.Record([&](Connection& connection) {
    const Time now = store_.Now();
    std::optional<Schedulable> schedule = schedule_table::LockNextDue(connection, folder_, now, even_failing);
    if (!schedule || (first_queued && *first_queued < Urgency{schedule->spec.priority, *schedule->Due()})) return;
    const std::optional<records::RunRecord> last = run_table::Current(connection, schedule->id);
    records::RunTicket ticket = records::NewTicket(schedule->id, records::Trigger::kSchedule, *schedule->Due());
    if (!store_.recorder().Begin(connection, {.ticket = ticket, .job = {.start_time = now}})) return;
    const bool is_redo = schedule->redo.has_value();
    Advance(*schedule, now);
    schedule_table::Update(connection, *schedule);
    if (!is_redo) ArmSla(connection, *schedule, now);
    claim = Claim{*std::move(schedule), std::move(ticket), last && last->failures > 0};
  });
  return claim;
}

std::optional<Time> ScheduleRepository::EarliestDue() {
  std::optional<Time> due;
  store_.database().Use([&](Connection& connection) { due = schedule_table::EarliestDue(connection, folder_); });
  return due;
}

void ScheduleRepository::Rewind() {
  constexpr std::chrono::seconds kClockSkew(2);  // Between nodes.
  store_.Record([&](Connection& connection) {
    for (const std::string& id : schedule_table::PlannedAfter(connection, store_.Now() + kClockSkew)) {
      const std::optional<Schedulable> before = schedule_table::Lock(connection, id);
      if (!before) continue;
      Schedulable after = *before;
      after.Rewind(store_.Now());
      Save(connection, *before, after);
    }
  });
}

void ScheduleRepository::Put(Connection& connection, const Contract& contract, Schedulable schedule) {
  schedule.id = contract.id;
  schedule.spec = *contract.schedule;
  if (contract.sla) schedule.sla = *contract.sla;
  if (contract.sla && !contract.hooks.on_sla.empty())
    schedule.encrypted_on_sla = store_.cipher().Encrypt(contract.hooks.on_sla);
  std::optional<Schedulable> before;
  // A row that is not there cannot be locked, and nodes that start together all find it missing.
  while (!(before = schedule_table::Lock(connection, schedule.id))) {
    schedule.Plan(std::nullopt, store_.Now());
    if (schedule_table::Insert(connection, schedule)) return ArmSla(connection, schedule, store_.Now());
  }
  schedule.Plan(before, store_.Now());
  Save(connection, *before, schedule);
}

void ScheduleRepository::Save(Connection& connection, const Schedulable& before, const Schedulable& after) {
  const Time now = store_.Now();
  DisarmSla(connection, before, now);
  schedule_table::Update(connection, after);
  ArmSla(connection, after, now);
}

}  // namespace dbsync::service::store
