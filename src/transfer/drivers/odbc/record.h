#pragma once

#include <string>
#include <string_view>

#include "transfer/model/row.h"
#include "transfer/model/value.h"

// psqlODBC spends more on each value than the server does, so a row is fetched as one value: PostgreSQL's text for a
// record, such as (1,,"say ""hi""").

namespace dbsync::drivers::odbc {

/// The query with each row as one record.
std::string SelectRecords(const std::string& sql);

/// Removes the first field, and the bracket or comma before it, from `record`. Returns it as the driver would have
/// given it alone, in `record`'s bytes or in `scratch`.
Cell TakeField(std::string_view& record, const Type& type, Buffer& scratch);

}  // namespace dbsync::drivers::odbc
