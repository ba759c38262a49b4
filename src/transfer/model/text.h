#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/buffer.h"
#include "transfer/model/value.h"

namespace dbsync::inline model {

std::size_t CountCharacters(std::string_view utf8);

void AppendHex(std::string_view bytes, Buffer& out);
std::string Hex(std::string_view bytes);

/// Accepts the form with four hyphens or with none, in either case, and appends its 16 bytes.
bool ParseUuid(std::string_view text, Buffer& out);

/// The canonical text of a value that is not NULL. Bytes are given as they are.
void AppendText(const Value& value, Buffer& out);

/// The same as a column of this type prints it: a time has the type's digits, and no zone.
void AppendTextAs(const Value& value, const Type& type, Buffer& out);

/// Reads what a server prints for a column of this type. What does not parse, as a zero date does not, stays text,
/// which only a column that holds it will take. The value may point into `text` or `scratch`.
Value ParseTextAs(std::string_view text, const Type& type, Buffer& scratch);

/// The text for display: always UTF-8, with other bytes as \x and hex digits. Nullopt is NULL.
std::optional<std::string> Printable(const Value& value);

/// A short form for a message, with text in quotes.
std::string FormatValue(const Value& value);

}  // namespace dbsync::inline model
