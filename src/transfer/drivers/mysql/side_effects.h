#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/connection.h"

namespace dbsync::mysql {

/// What the triggers of the `written` tables may write, by their bodies.
SideEffects FollowTriggers(Catalog& catalog, const std::vector<TableName>& written);

/// What they have written through `connection`.
SideEffects FindTriggersWrites(Connection& connection, Catalog& catalog, const std::vector<TableName>& written);

/// Runs `remove`, which deletes rows of `table` by their key and returns how many. True if a foreign key of a table
/// that the user cannot see may have cascaded. That can be told only where no known cascade or trigger is in play, and
/// only on MariaDB, which opens such tables, and from MySQL 9.6 on, which counts their rows.
bool CascadesUnseen(Connection& connection, const Grants& grants, const Dialect& dialect, const Table& table,
                    const std::function<std::uint64_t()>& remove);

}  // namespace dbsync::mysql
