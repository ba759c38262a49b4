#pragma once

#include <string>
#include <string_view>

#include "core/buffer.h"
#include "transfer/model/value.h"

// SQLite's driver hands over text alone: it hides a value's storage class, rounds floats to 15 digits and stops at a
// NUL. So values are selected in an encoding that loses nothing, and become the cells of the native driver.

namespace dbsync::drivers::odbc {

std::string SelectStored(const std::string& sql);

/// Turns what `SelectStored` gave into its cell.
void AppendStoredCell(std::string_view text, Buffer& out);

std::string StoredLiteral(const Value& value);

}  // namespace dbsync::drivers::odbc
