#pragma once

#include "transfer/model/buckets.h"
#include "transfer/model/table_plan.h"
#include "transfer/ports/dialect.h"

namespace dbsync::plan {

/// Picks the key's columns whose values both sides can turn into the same slot. It has no terms if there are none.
KeyHashing ChooseKeyHashing(const TablePlan& plan, const Dialect& source, const Dialect& dest);

}  // namespace dbsync::plan
