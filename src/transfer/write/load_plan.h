#pragma once

#include "transfer/ports/session_pool.h"

namespace dbsync::write {

/// The way of a first load through its source: slices, of which each round takes the next few and commits them.
struct LoadPlan {
  Cuts cuts;
  std::size_t done = 0;  ///< The slices before this one are in the work table.
};

/// True if the load can leave a checkpoint after each round, from which a later run can resume.
bool IsResumable(const TableSides& table);

/// Cuts the source for rounds of `readers` slices. Unless it `has_checkpoints`, there is one round.
LoadPlan PlanLoad(const TableSides& table, const LoadStyle& style, std::size_t readers, bool has_checkpoints);

/// The plan as a checkpoint keeps it.
std::vector<std::string> EncodePosition(const TableSides& table, const LoadPlan& load);

/// Nullopt if the position was made for a table that is defined in another way.
std::optional<LoadPlan> DecodePosition(const TableSides& table, const std::vector<std::string>& position);

}  // namespace dbsync::write
