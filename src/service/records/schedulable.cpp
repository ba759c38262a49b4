#include "service/records/schedulable.h"

#include <algorithm>
#include <tuple>

#include "core/schedule/timetable.h"

namespace dbsync::service::records {
namespace {

auto Times(const ScheduleSpec& spec) {
  return std::tie(spec.cron, spec.every, spec.once, spec.timezone, spec.start, spec.repeats);
}

}  // namespace

std::optional<Time> Schedulable::Due() const {
  if (!active) return std::nullopt;
  return redo ? redo : next_run;
}

void Schedulable::Plan(const std::optional<Schedulable>& before, Time now) {
  const bool should_be_active = before && before->spec.active == spec.active ? before->active : spec.active;
  if (before && Times(before->spec) == Times(spec)) {
    std::tie(active, created, planned, next_run, redo, remaining) =
        std::tie(before->active, before->created, before->planned, before->next_run, before->redo, before->remaining);
    SetActive(should_be_active, now);
    return;
  }
  active = should_be_active;
  created = planned = now;
  next_run = schedule::Timetable(spec, now).First();
  remaining = spec.repeats;
}

void Schedulable::Advance(Time now) {
  if (redo) {
    redo.reset();
    return;
  }
  if (remaining) --*remaining;
  planned = now;
  next_run =
      remaining == 0 ? std::nullopt : schedule::Timetable(spec, created).After(std::max(now, next_run.value_or(now)));
}

void Schedulable::SetActive(bool is_active, Time now) {
  if (is_active && !active && next_run && *next_run < now && spec.once.empty()) {
    // An `every` that has never run starts now, as it would have had it been active.
    const bool is_first = *next_run == created && spec.start.empty() && !spec.every.empty();
    if (is_first) created = now;
    planned = now;
    next_run = is_first ? now : schedule::Timetable(spec, created).After(now);
  }
  active = is_active;
}

void Schedulable::Rewind(Time now) {
  constexpr std::chrono::hours kCorrection(3);
  if (!next_run || !spec.once.empty() || (!spec.cron.empty() && planned - now < kCorrection)) return;
  planned = now;
  next_run = schedule::Timetable(spec, created).After(now);
}

}  // namespace dbsync::service::records
