#pragma once

#include <vector>

#include "transfer/values/row.h"
#include "transfer/values/value.h"

namespace dbsync::sqlite {

/// Reads all rows, and changes each column's type to one that holds its values, unless the declared one does.
void SurveyTypes(RowReader& rows, const std::vector<Type*>& types);

}  // namespace dbsync::sqlite
