#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/connection.h"

namespace dbsync::drivers::mysql {

/// The "isolation level ..." under which a transaction that checks its own work sees others' commits too.
std::string IsolationToWrite(const TextQuery& query);

/// What the triggers of the `written` tables may write, by their bodies.
SideEffects FollowTriggers(CatalogReader& catalog, const std::vector<TableName>& written);

/// What they have written through `connection`.
SideEffects FindTriggersWrites(Connection& connection, CatalogReader& catalog, const std::vector<TableName>& written);

/// True if the session's counts of rows include those of cascades, as MySQL's do from 9.6 on.
bool CountsCascades(Connection& connection);

/// Runs `write`, which makes the update or delete `change` and returns how many rows it took. True unless the server
/// shows that no foreign key of a table that the user cannot see has cascaded.
bool CascadesUnseen(Connection& connection, CatalogReader& catalog, const Dialect& dialect, const Change& change,
                    const std::function<std::uint64_t()>& write);

}  // namespace dbsync::drivers::mysql
