#pragma once

#include <cstdint>
#include <optional>

#include "transfer/capture/table_run.h"
#include "transfer/write/load_plan.h"

namespace dbsync {

/// Where a killed first load has left off.
struct Resumption {
  LoadPlan route;
  std::int64_t rows = 0;  ///< In the work table.
  Table unbuilt;          ///< The table's definition, less the indexes and extras that the work table has.
};

/// Takes over the work table of a killed load, if there is one with a checkpoint. It is synced with the slices that
/// were done, as any table would be, so that nothing in it is taken on trust. Needs the destination's pool to itself.
std::optional<Resumption> Resume(TableRun& table, std::size_t threads);

}  // namespace dbsync
