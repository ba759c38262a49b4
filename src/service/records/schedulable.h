#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "core/schedule.h"

namespace dbsync::service::records {

/// A scheduled contract, and how far its schedule has come. The methods are pure: the store keeps the result.
struct Schedulable {
  std::string id;
  std::string folder;  ///< The --contracts folder that it came from; empty if it was PUT.
  std::string file;
  ScheduleSpec spec;

  bool active = true;  ///< `spec.active`, until it is paused or resumed.
  Time created;        ///< When its times were set.
  Time planned;        ///< When `next_run` was worked out.
  std::optional<Time> next_run;
  std::optional<Time> redo;  ///< A due time whose run was lost with its node.
  std::optional<std::int64_t> remaining;

  std::chrono::milliseconds sla{0};  ///< Zero for none.
  std::string encrypted_on_sla;
  std::string encrypted_contract;  ///< Empty for a file, whose text may hold passwords and stays out of the store.

  /// When it should run next; nullopt if it is paused or finished.
  std::optional<Time> Due() const;

  /// Starts the schedule, or takes over from `before`, the one that it replaces. As long as their times are the same,
  /// it keeps that one's next run and remaining repeats, and a pause lasts until `spec.active` is changed.
  void Plan(const std::optional<Schedulable>& before, Time now);

  /// Moves past the due time, and past all others that were missed.
  void Advance(Time now);

  /// Pauses or resumes. Times that passed during a pause are not caught up, except a `once`.
  void SetActive(bool is_active, Time now);

  /// Deals with a clock that was set back to before `planned`. `every` keeps its pace. As in cronie, `cron` does not
  /// repeat a time after a small step, and takes a step of three hours or more as a correction.
  void Rewind(Time now);
};

}  // namespace dbsync::service::records
