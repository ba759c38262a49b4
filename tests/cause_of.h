#pragma once

#include <string>

#include "core/error.h"

namespace dbsync {

template <typename Call>
std::string CauseOf(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.cause();
  }
  return "no error";
}

}  // namespace dbsync
