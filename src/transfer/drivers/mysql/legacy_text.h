#pragma once

#include <string>
#include <string_view>

#include "transfer/model/value.h"

// Some character sets have bytes that Unicode lacks, or two encodings of one character. The cell of such a value is a
// byte that UTF-8 never has, the value's own bytes in hex, a colon, and the UTF-8 that the server makes of them.

namespace dbsync::drivers::mysql {

/// False if every value of the character set survives a trip through UTF-8.
bool IsLegacyCharset(std::string_view charset);
std::string CharsetOf(const Type& type);

/// SQL for the cell of `sql`.
std::string LegacyCell(const std::string& sql, const Type& type);
/// SQL for the bytes that `LegacyText` makes of that cell.
std::string LegacyTextSql(const std::string& sql, const Type& type);

inline bool HasOwnBytes(std::string_view cell) { return cell.starts_with('\xFF'); }
/// The cell's UTF-8. If that lacks a character, the value is `unmapped`, and has the whole cell.
Value LegacyText(std::string_view cell);
/// The constant for a cell that `HasOwnBytes`. MySQL stores it with no warning only as `binary`, and compares it only
/// in the column's own `charset`.
std::string OwnBytesLiteral(std::string_view cell, std::string_view charset);

}  // namespace dbsync::drivers::mysql
