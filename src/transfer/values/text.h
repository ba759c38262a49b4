#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "transfer/values/buffer.h"
#include "transfer/values/value.h"

namespace dbsync {

bool IsUtf8(std::string_view bytes);
std::size_t CountCharacters(std::string_view utf8);

void AppendHex(std::string_view bytes, Buffer& out);
std::string Hex(std::string_view bytes);

/// Takes the spelling with four hyphens or with none, in either case, and appends its 16 bytes.
bool ParseUuid(std::string_view text, Buffer& out);

/// The usual spelling of a value that is not NULL. Bytes are given as they are.
void AppendText(const Value& value, Buffer& out);

/// The same for people: always UTF-8, with other bytes as \x and hex digits. Nullopt is NULL.
std::optional<std::string> Printable(const Value& value);

/// A short spelling for a message, with text in quotes.
std::string Mention(const Value& value);

}  // namespace dbsync
