#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/mysql/connection.h"
#include "transfer/ports/dialect.h"

namespace dbsync::mysql {

/// A temporary table for some columns of a real one. It has their types, but not their defaults and checks.
struct StageDefinition {
  std::string_view name;
  const Scope& scope;
  const std::vector<Column>& staged;  ///< The first of the scope's columns, under the stage's names.
  std::string index;                  ///< Its clause, if there is one.
};

/// Replaces an earlier stage of that name.
void CreateStage(Connection& connection, const Dialect& dialect, const StageDefinition& stage);

}  // namespace dbsync::mysql
