#pragma once

#include <span>

#include "transfer/ports/database.h"

namespace dbsync::drivers {

std::span<const Driver> AllDrivers();

}  // namespace dbsync::drivers
