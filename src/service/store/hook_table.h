#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/records/run_record.h"
#include "service/store/connection.h"

/// The statements on dbsync_hooks, the outbox. A call is written before the event that may cause it, and is made due
/// in the transaction that records the event, so that no crash comes between the two. URLs are encrypted.
namespace dbsync::service::store::hook_table {

constexpr std::string_view kOnSuccess = "onSuccess";
constexpr std::string_view kOnFailure = "onFailure";
constexpr std::string_view kOnSla = "onSla";

struct Call {
  std::int64_t position = 0;
  std::string id;
  Time due;  ///< Of the run.
  std::string event;
  std::int64_t attempts = 0;  ///< This one included.
  std::string url;
  std::string body;
};

/// Prepares kOnSuccess or kOnFailure for a run.
void Arm(Connection& connection, const records::RunTicket& ticket, std::string_view event, const std::string& url);

/// Prepares kOnSla, which is called at `deadline` unless a run for `due` or a later time is done by then.
void ArmSla(Connection& connection, const std::string& id, Time due, Time deadline, const std::string& url);

/// Removes the kOnSla for `due`, unless its deadline has passed.
void DisarmSla(Connection& connection, const std::string& id, Time due, Time now);

/// Makes the call that fits the end of `run` due, and removes the others.
void Fire(Connection& connection, const records::RunRecord& run);

bool IsAnyDue(Connection& connection, Time now);

/// Takes calls that are due. They fall due again at `retry_at`, should this node die. Needs a transaction.
std::vector<Call> Take(Connection& connection, Time now, Time retry_at, std::int64_t limit);

/// Tries a call again at `retry_at`, or removes it.
void Finish(Connection& connection, const Call& call, std::optional<Time> retry_at);

/// How many calls have been tried and are not yet delivered.
std::int64_t CountPending(Connection& connection);

}  // namespace dbsync::service::store::hook_table
