#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "core/error.h"
#include "transfer/model/schema.h"

namespace dbsync::inline ports {

/// Keeps values out of a server's error text. A trigger or a function can put them anywhere in it, so only the words
/// that servers usually use and the names of the schema pass.
class Redactor {
 public:
  Redactor();

  /// Lets the names of the table and its parts pass.
  void Allow(const Table& table);

  /// Each run of other words becomes "...".
  std::string Redact(std::string_view text) const;

  /// The same for an error that is in a server's words.
  Error Redact(const Error& error) const;

 private:
  void Allow(std::string_view text);

  std::set<std::string, std::less<>> words_;  ///< In lower case.
};

}  // namespace dbsync::inline ports
