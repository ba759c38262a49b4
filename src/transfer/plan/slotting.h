#pragma once

#include "transfer/drivers/buckets.h"
#include "transfer/drivers/dialect.h"
#include "transfer/plan/table_plan.h"

namespace dbsync {

/// Picks the key's columns whose values both sides can turn into the same slot. It has no terms if there are none.
/// The dialects' `Slot` serves any other.
Slotting ChooseSlotting(const TablePlan& plan, const Dialect& source, const Dialect& dest);

}  // namespace dbsync
