#pragma once

#include <string_view>

#include "transfer/values/buffer.h"

namespace dbsync {

enum class JsonNumbers {
  kExact,    ///< Any number of digits.
  kDoubles,  ///< 64-bit integers and doubles; a number that would be rounded is refused.
};

bool IsJson(std::string_view text);

/// Spells JSON as servers that take it apart print it: keys by length and then by bytes, the last of a repeated
/// key, a blank after each comma and colon, and no exponents. False if `text` is not JSON or a number cannot stay.
bool AppendNormalJson(std::string_view text, JsonNumbers numbers, Buffer& out);

}  // namespace dbsync
