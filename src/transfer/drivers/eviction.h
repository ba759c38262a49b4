#pragma once

#include <stop_token>
#include <string>

#include "core/endpoint.h"

// A frozen process keeps its sessions, and they keep their locks. Where the server lets a user end their own sessions,
// each session carries its run's mark, by which a later run finds it.

namespace dbsync {

/// False for SQLite, whose locks are the process's own, and for ODBC.
bool CanEvict(const Endpoint& endpoint);

/// The same endpoint, whose sessions carry the mark of `run`.
Endpoint Marked(Endpoint endpoint, const std::string& run);

/// Has the server end the sessions with the mark of `run`, which rolls them back. It may refuse, or take a moment.
void Evict(const Endpoint& endpoint, const std::string& run, const std::stop_token& stop);

}  // namespace dbsync
