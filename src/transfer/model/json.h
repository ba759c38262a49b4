#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"

namespace dbsync::inline model {

enum class JsonNumbers {
  kExact,    ///< Any number of digits.
  kDoubles,  ///< 64-bit integers and doubles; a number that would be rounded is refused.
};

bool IsJson(std::string_view text);

/// Formats JSON as servers that normalise it print it: keys by length and then by bytes, the last of a repeated
/// key, a space after each comma and colon, and no exponents. False if `text` is not JSON or a number loses digits.
bool AppendNormalJson(std::string_view text, JsonNumbers numbers, Buffer& out);

struct JsonPatch {
  std::string path;  ///< As SQL/JSON has it, such as $."a"[0].
  std::string value;
};

/// Is given a number's text and the nearest double. Returns what should take its place, or nothing.
using JsonPatcher = std::function<std::string(const std::string&, double)>;

/// Asks `patcher` about each number in `text` that is no 64-bit integer.
std::vector<JsonPatch> PatchJsonFractions(std::string_view text, const JsonPatcher& patcher);

/// Is given a string, unescaped. Returns what should take its place, or nothing.
using JsonStringPatcher = std::function<std::string(const std::string&)>;

/// Asks `patcher` about each string in `text` that is no key, in their order.
std::vector<JsonPatch> PatchJsonStrings(std::string_view text, const JsonStringPatcher& patcher);

}  // namespace dbsync::inline model
