#pragma once

#include <vector>

#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/connection.h"

namespace dbsync::mysql {

/// What the triggers of the `written` tables may write, by their bodies.
SideEffects FollowTriggers(Catalog& catalog, const std::vector<TableName>& written);

/// What they have written through `connection`.
SideEffects FindTriggersWrites(Connection& connection, Catalog& catalog, const std::vector<TableName>& written);

}  // namespace dbsync::mysql
