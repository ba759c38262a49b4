#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dbsync {

/// One `KEY=value` of an ODBC connection string.
struct OdbcAttribute {
  std::string key;         ///< As written. Drivers ignore its case.
  std::string value;       ///< Without its braces.
  bool is_braced = false;  ///< It stood in braces, which were closed.

  /// Its key suggests a secret.
  bool IsSecret() const;
  /// It says which database is meant.
  bool IsLocation() const;
};

/// Skips parts that have no `=`. A brace that is never closed takes the rest of the string.
std::vector<OdbcAttribute> SplitOdbcString(std::string_view connection);

/// Puts braces round each value that needs them.
std::string JoinOdbcString(const std::vector<OdbcAttribute>& attributes);

}  // namespace dbsync
