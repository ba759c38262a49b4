#pragma once

#include <optional>
#include <string>

#include "core/error.h"

namespace dbsync {

/// True if the database has turned down a statement for what it says, and the connection is as good as before.
inline bool IsRefusal(const Error& error) {
  return error.kind() == ErrorKind::kData || error.kind() == ErrorKind::kDuplicate;
}

/// Runs `call`, and returns the cause of a refusal. Any other error passes through.
template <typename Call>
std::optional<std::string> TryExecute(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
    return error.cause();
  }
}

}  // namespace dbsync
