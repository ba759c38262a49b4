#pragma once

#include "service/store/connection.h"

namespace dbsync {

/// The store's version. Throws if it is newer than this dbsync.
int KnownVersion(Connection& connection);

/// Brings the store's tables to the current version, in one transaction.
void Migrate(Connection& connection);

}  // namespace dbsync
