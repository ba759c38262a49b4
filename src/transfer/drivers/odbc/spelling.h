#pragma once

#include <charconv>
#include <string_view>

#include "core/buffer.h"
#include "core/error.h"

// For reading values that a query has encoded in a format of dbsync's choosing.

namespace dbsync::drivers::odbc {

[[noreturn]] inline void ThrowMalformed() { throw Error(ErrorKind::kData, "the ODBC driver gave a malformed value"); }

/// Appends a byte for each pair of digits.
inline void AppendFromHex(std::string_view hex, Buffer& out) {
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(hex.data(), hex.data() + 2, byte, 16);
    out.Append(static_cast<char>(byte));
  }
}

}  // namespace dbsync::drivers::odbc
