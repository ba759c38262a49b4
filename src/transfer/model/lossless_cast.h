#pragma once

#include "core/buffer.h"
#include "transfer/model/value.h"

namespace dbsync::inline model {

/// Turns values into the kind of a column, when that loses nothing. Use from one thread at a time.
class LosslessCast {
 public:
  /// Returns false if `type` cannot hold `value` exactly. Else `value` now has the type's kind and scale, and may
  /// point into this object until the next call. NULL fits everything.
  bool Fit(Value& value, const Type& type);

 private:
  bool ToInteger(Value& value);
  bool ToDecimal(Value& value, const Type& type);
  bool ToFloat(Value& value, const Type& type);
  bool ToText(Value& value, const Type& type);
  bool ToJson(Value& value, const Type& type);
  bool ToZeroDate(Value& value, const Type& type);
  bool ToUuid(Value& value);
  bool Spell(Value& number);

  Buffer first_;
  Buffer second_;
};

}  // namespace dbsync::inline model
