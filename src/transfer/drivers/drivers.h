#pragma once

#include <span>
#include "transfer/ports/database.h"

namespace dbsync {

std::span<const Driver> AllDrivers();

}  // namespace dbsync
