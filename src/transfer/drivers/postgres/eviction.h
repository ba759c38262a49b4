#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/endpoint.h"

namespace dbsync::postgres {

/// A statement after which its session carries `mark`, a number of 63 bits.
std::string MarkSession(std::uint64_t mark);

/// If `statement` is one of those, the application name that stands in for it behind a pooler.
std::optional<std::string> MarkedName(std::string_view statement);

/// Ends the sessions that carry `mark`.
void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop);

}  // namespace dbsync::postgres
