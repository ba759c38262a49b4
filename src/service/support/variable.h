#pragma once

#include <cstdlib>
#include <string>

namespace dbsync::service::support {

/// The value of an environment variable. One that is not set counts as empty.
inline std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace dbsync::service::support
