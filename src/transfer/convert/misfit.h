#pragma once

#include <string>

#include "transfer/model/value.h"

namespace dbsync {

/// What to tell the user about a value that `LosslessCast` refused.
struct Misfit {
  std::string reason;             ///< A sentence; empty if the value and the type say it all.
  std::string transform = "...";  ///< SQL that would make it fit.
};

/// `sql` is how the source's SQL names the value.
Misfit ExplainMisfit(const Value& value, const Type& type, const std::string& sql);

}  // namespace dbsync
