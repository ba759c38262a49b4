#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "core/endpoint.h"

namespace dbsync::postgres {

// A session carries its mark as an advisory lock or, behind a pooler, as its application's name.

inline std::string MarkedName(std::uint64_t mark) { return "dbsync " + std::to_string(mark); }

/// Ends the sessions that carry `mark`.
void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop);

}  // namespace dbsync::postgres
