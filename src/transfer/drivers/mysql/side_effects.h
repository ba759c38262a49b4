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

/// Runs `write`, which makes the update or delete `change` and returns how many rows it took. True if a foreign key of
/// a table that the user cannot see may have cascaded. MariaDB opens such tables, and MySQL counts their rows from 9.6
/// on. Where neither tells, it is taken to be so unless the user sees all of the table's own database.
bool CascadesUnseen(Connection& connection, const Grants& grants, const Dialect& dialect, const Change& change,
                    const std::function<std::uint64_t()>& write);

}  // namespace dbsync::mysql
