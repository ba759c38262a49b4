#pragma once

#include "transfer/memory/database.h"

namespace dbsync::drivers::memory {

/// Makes the change row by row, as a server does, and throws at the first row that breaks a unique key.
void ApplyChange(const Change& change, StoredTable& table);

/// Throws if a row refers to one that is not there.
void CheckForeignKeys(const Tables& tables);

}  // namespace dbsync::drivers::memory
