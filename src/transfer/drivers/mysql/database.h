#pragma once

#include <memory>

#include "transfer/ports/database.h"

namespace dbsync::drivers::mysql {

std::unique_ptr<Database> Open(const Endpoint& endpoint, const Access& access);

/// As `Driver::evict`.
void Evict(const Endpoint& endpoint, std::uint64_t mark, const std::stop_token& stop);

}  // namespace dbsync::drivers::mysql
