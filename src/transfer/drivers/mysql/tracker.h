#pragma once

#include <memory>

#include "transfer/drivers/driver.h"

namespace dbsync::mysql {

/// Tracks any scope by its content: the server sums 64 bits of each row's SHA-1, which is its fastest strong hash.
/// A server whose log has not moved at all since the last run is not asked.
std::unique_ptr<Tracker> TrackContent(const Dialect& dialect, const Scope& scope, const Slotting& slotting);

}  // namespace dbsync::mysql
