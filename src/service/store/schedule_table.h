#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/records/schedulable.h"
#include "service/store/connection.h"

/// The statements on dbsync_schedules. A node serves the schedules that were PUT and those of its own `folder`.
namespace dbsync::service::store::schedule_table {

/// Finds a schedule that the transaction will change.
std::optional<records::Schedulable> Lock(Connection& connection, const std::string& id);

/// Finds the most urgent schedule that is due, whose id has no live run, and that no other node is taking.
/// Passes over those whose last run failed, unless `even_failing`.
std::optional<records::Schedulable> LockNextDue(Connection& connection, const std::string& folder, Time now,
                                                bool even_failing);

/// The earliest due time of a schedule whose id has no live run.
std::optional<Time> EarliestDue(Connection& connection, const std::string& folder);

std::optional<records::Schedulable> Find(Connection& connection, const std::string& id);

/// By id, and without their contracts.
std::vector<records::Schedulable> List(Connection& connection);

/// The ids of the schedules whose next run was worked out at a later time than `now`.
std::vector<std::string> PlannedAfter(Connection& connection, Time now);

/// False if the id has a schedule.
bool Insert(Connection& connection, const records::Schedulable& schedule);
void Update(Connection& connection, const records::Schedulable& schedule);
void Remove(Connection& connection, const std::string& id);

/// Makes a due time again, after the node that ran it was lost.
void Redo(Connection& connection, const std::string& id, Time due);

}  // namespace dbsync::service::store::schedule_table
