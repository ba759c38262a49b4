#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "transfer/capture/table_run.h"

namespace dbsync {

/// The way of a first load through its source: slices, of which each round takes the next few and commits them.
struct LoadPlan {
  Cuts cuts;
  std::size_t done = 0;  ///< The slices before this one are in the work table.
};

/// True if the load should leave a checkpoint after each round, from which a later run can resume.
bool IsResumable(const TableRun& table);

/// Cuts the source for rounds of `readers` slices.
LoadPlan PlanRoute(const TableRun& table, const LoadStyle& style, std::size_t readers);

/// The route as a checkpoint keeps it.
std::vector<std::string> Bookmark(const TableRun& table, const LoadPlan& route);
/// Nullopt if the bookmark was made for a table that is defined in another way.
std::optional<LoadPlan> ReadBookmark(const TableRun& table, const std::vector<std::string>& bookmark);

}  // namespace dbsync
