#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "core/contract.h"
#include "service/records/run_record.h"
#include "service/records/schedulable.h"
#include "service/store/store.h"

namespace dbsync::service::store {

/// The order in which waiting runs get a worker: the least goes first.
struct Urgency {
  int priority = ScheduleSpec().priority;
  Time due;

  bool operator<(const Urgency& other) const { return std::tie(priority, due) < std::tie(other.priority, other.due); }
};

/// Changes schedules in the store, and keeps each one's onSla in step with its next run. The methods that take a
/// connection need a transaction. Any thread may call any method.
class ScheduleRepository {
 public:
  /// `folder` is this node's --contracts, or empty.
  ScheduleRepository(Store& store, std::string folder) : store_(store), folder_(std::move(folder)) {}

  /// Whether a file of this node defines the schedule.
  bool IsOwnFile(const records::Schedulable& schedule) const { return !folder_.empty() && schedule.folder == folder_; }

  /// Stores or replaces the schedule of a contract that was sent as `text`.
  void PutText(Connection& connection, const Contract& contract, const std::string& text);

  /// Stores or replaces the schedule of a contract in this node's folder.
  void PutFile(Connection& connection, const Contract& contract, const std::string& file);

  void Remove(Connection& connection, const records::Schedulable& schedule);
  void SetActive(Connection& connection, const records::Schedulable& schedule, bool active);

  struct Claim {
    records::Schedulable schedule;
    records::RunTicket ticket;
    bool is_failing = false;  ///< The id's last run failed.
  };

  /// Takes the most urgent time that is due, unless `first_queued` goes before it: in one transaction, it begins the
  /// run and moves the schedule on.
  std::optional<Claim> ClaimNext(std::optional<Urgency> first_queued, bool even_failing);

  std::optional<Time> EarliestDue();

  /// Plans again the schedules that were planned before the clock was set back.
  void Rewind();

 private:
  void Put(Connection& connection, const Contract& contract, records::Schedulable schedule);
  void Save(Connection& connection, const records::Schedulable& before, const records::Schedulable& after);

  Store& store_;
  const std::string folder_;
};

}  // namespace dbsync::service::store
