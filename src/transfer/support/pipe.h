#pragma once

#include <functional>

#include "transfer/support/parallel.h"
#include "transfer/values/row.h"

namespace dbsync {

/// Reads `rows` on one thread, a few batches ahead of `consume` on another. `consume` must read to the end or throw.
void Pipe(Crew& crew, RowReader& rows, const std::function<void(RowReader&)>& consume);

}  // namespace dbsync
