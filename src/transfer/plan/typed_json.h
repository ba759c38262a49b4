#pragma once

#include "transfer/model/table_plan.h"
#include "transfer/ports/session_pool.h"

namespace dbsync {

/// Makes the dates and bytes in MySQL's JSON keep their types where both sides have that JSON and there is no mask.
/// Through ODBC they cannot, and this throws if a document has any. The destination's columns must have their types.
void KeepJsonTypes(TablePlan& plan, SessionPool& source, SessionPool& dest);

}  // namespace dbsync
