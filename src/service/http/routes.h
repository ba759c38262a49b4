#pragma once

#include <memory>
#include <optional>

#include "service/http/call.h"
#include "service/node.h"

/// What each route does; docs/openapi.yaml describes them. They may block, and throw `Error`.
namespace dbsync::service::http {

/// Nullopt if the route will answer later, through `Call::respond`.
using Answer = std::optional<Response>;

// job_routes.cpp
Answer PostSync(Node& node, const Call& call);
Answer GetJobs(Node& node, const Call& call);
Answer GetJob(Node& node, const Call& call);
Answer CancelJob(Node& node, const Call& call);
Answer GetHistory(Node& node, const Call& call);

/// As `GetJob`, for the server's own thread: nullopt unless all the jobs are live here and can be had at once.
Answer TryGetJob(Node& node, const Call& call);

/// Queues a run, and answers with it as it starts.
Response StartJob(Node& node, const std::shared_ptr<const Contract>& contract, schedules::Dispatcher::Source source);

// schedule_routes.cpp
Answer GetSchedules(Node& node, const Call& call);
Answer GetSchedule(Node& node, const Call& call);
Answer PutSchedule(Node& node, const Call& call);
Answer DeleteSchedule(Node& node, const Call& call);
Answer RunSchedule(Node& node, const Call& call);
Answer PauseSchedule(Node& node, const Call& call);
Answer ResumeSchedule(Node& node, const Call& call);

// status_routes.cpp
Answer GetStatus(Node& node, const Call& call);
Answer GetMetrics(Node& node, const Call& call);

}  // namespace dbsync::service::http
