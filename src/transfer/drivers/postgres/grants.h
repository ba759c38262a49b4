#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/postgres/connection.h"

namespace dbsync::drivers::postgres {

/// As `Database::MissingGrants`.
std::vector<std::string> FindMissingGrants(Connection& connection, const Dialect& dialect,
                                           const std::vector<TableUse>& uses);

/// Advice for the server's "permission denied for ...", which does not say what is lacking.
std::string AdviseGrant(std::string_view message, std::string_view user);

}  // namespace dbsync::drivers::postgres
