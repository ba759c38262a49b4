#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "core/endpoint.h"

namespace dbsync::mysql {

/// A statement after which its session carries `mark`, a number of 63 bits.
std::string MarkSession(std::uint64_t mark);

/// Ends the sessions that carry `mark`.
void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop);

}  // namespace dbsync::mysql
