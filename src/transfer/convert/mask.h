#pragma once

#include <string>

#include "core/buffer.h"
#include "core/contract.h"
#include "transfer/model/value.h"

namespace dbsync::convert {

/// The most characters that a hash or email mask gives.
inline constexpr int kMaskedLength = 32;

/// One canonical form for each value that is not NULL, although engines differ in booleans, scales and zones.
void AppendCanonical(Value value, Buffer& out);

/// True if a hash or email mask could have given it.
bool LooksHashed(const Value& value);

/// What stands in for `value`; it may point into `scratch` or `mask`. Hashes depend on the key and on the value
/// alone, not on its engine, table or type, so joins still work. They leave NULL as it is.
Value ApplyMask(const Mask& mask, const std::string& key, const Value& value, Buffer& scratch);

}  // namespace dbsync::convert
