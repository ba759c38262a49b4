#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "core/error.h"
#include "transfer/sync.h"

namespace dbsync::cli {

/// What `check` found out about one contract.
struct CheckReport {
  Contract contract;
  std::vector<Time> times_due;
  std::vector<TableOutline> tables;  ///< Empty if it did not connect.
  std::optional<Error> error;
};

std::string CheckText(const CheckReport& report);

/// `{"Jobs": [...]}`, with a plan in place of each job's counts.
std::string CheckJson(const std::vector<CheckReport>& reports);

}  // namespace dbsync::cli
