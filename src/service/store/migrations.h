#pragma once

#include "service/store/connection.h"

namespace dbsync::service::store {

constexpr int kStoreVersion = 3;

/// The store's version. Throws if it is newer than this dbsync.
int KnownVersion(Connection& connection);

/// Brings the store's tables up to the version `target`, in one transaction.
void Migrate(Connection& connection, int target);

}  // namespace dbsync::service::store
