#pragma once

#include "transfer/model/table_plan.h"

namespace dbsync {

/// Adds notices for the columns of an existing table that the run does not fill, as after a rename in the source.
void NoteDrift(TablePlan& plan);

}  // namespace dbsync
