#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "core/job.h"
#include "service/records/run_record.h"

namespace dbsync::service::jobs {

/// A Job in this process, with the means to stop it and to show it. Any thread may call any method.
class Run {
 public:
  Run(records::RunTicket ticket, Time now);

  const records::RunTicket& ticket() const { return ticket_; }
  Job& job() { return job_; }
  std::stop_token stop_token() const { return stop_.get_token(); }

  struct Failure {
    Status status;
    std::string error;
  };

  /// Asks the engine to stop. If that is in time, the job ends with the first reason given.
  void Stop(Failure reason);
  void Cancel() { Stop({Status::kCancelled, "cancelled on request"}); }
  std::optional<Failure> StopReason() const;

  /// The job with its Items as JSON. Callers share one copy, which is renewed when the job has changed, but so
  /// rarely that pollers of a large job take a small share of one core.
  std::shared_ptr<const records::RunRecord> Snapshot();

  /// As `Snapshot`, but null if the job has ended, or if the call would block or serialize many Items.
  std::shared_ptr<const records::RunRecord> TrySnapshot(bool with_items);

  /// Ends the job and passes it to `record`. `Snapshot` waits meanwhile, so nobody sees an end that history lacks.
  void End(Time now, const std::function<void(const records::RunRecord&)>& record);

 private:
  bool IsStale() const;  // Needs snapshot_mutex_.
  void Refresh();        // Needs snapshot_mutex_.

  const records::RunTicket ticket_;
  Job job_;
  std::stop_source stop_;

  mutable std::mutex stop_mutex_;
  std::optional<Failure> stop_reason_;  // Guarded by stop_mutex_.

  std::mutex snapshot_mutex_;
  std::shared_ptr<const records::RunRecord> snapshot_;  // Guarded by snapshot_mutex_.
  std::uint64_t snapshot_revision_ = 0;                 // Guarded by snapshot_mutex_.
  std::chrono::steady_clock::time_point fresh_until_;   // Guarded by snapshot_mutex_.
};

}  // namespace dbsync::service::jobs
