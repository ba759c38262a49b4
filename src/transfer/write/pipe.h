#pragma once

#include <functional>

#include "core/task_group.h"
#include "transfer/model/row.h"

namespace dbsync {

/// Reads `rows` on one thread, a few batches ahead of `consume` on another. `consume` must read to the end or throw.
void Pipe(TaskGroup& tasks, RowReader& rows, const std::function<void(RowReader&)>& consume);

}  // namespace dbsync
