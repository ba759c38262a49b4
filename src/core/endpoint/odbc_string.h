#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dbsync {

/// One `KEY=value` of an ODBC connection string.
struct OdbcAttribute {
  std::string key;    ///< As written. Drivers ignore its case.
  std::string value;  ///< Without its braces.
};

/// Skips parts that have no `=`. A brace that is never closed takes the rest of the string.
std::vector<OdbcAttribute> SplitOdbcString(std::string_view connection);

/// Puts braces round each value that needs them.
std::string JoinOdbcString(const std::vector<OdbcAttribute>& attributes);

}  // namespace dbsync
