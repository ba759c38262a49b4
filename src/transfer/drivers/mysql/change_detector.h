#pragma once

#include <memory>

#include "transfer/drivers/mysql/dialect.h"
#include "transfer/ports/change_detector.h"

namespace dbsync::drivers::mysql {

/// Tracks any scope by its content: the server sums 64 bits of a strong hash of each row.
/// A server whose log has not moved at all since the last run is not asked.
std::unique_ptr<ChangeDetector> DetectByChecksum(const MysqlDialect& dialect, const Scope& scope,
                                                 const KeyHashing& hashing, bool is_dest);

}  // namespace dbsync::drivers::mysql
