#pragma once

#include <memory>
#include <string>

#include "transfer/ports/change_detector.h"

namespace dbsync::drivers::postgres {

/// Tracks a table by its rows' versions. Every insert and update leaves a row whose `xmin` is not older than the
/// last run's snapshot, and a bucket with no such row has lost one exactly if its count has fallen.
std::unique_ptr<ChangeDetector> DetectByVersion(const Dialect& dialect, const Scope& scope, const KeyHashing& hashing,
                                                std::string& why_not);

}  // namespace dbsync::drivers::postgres
