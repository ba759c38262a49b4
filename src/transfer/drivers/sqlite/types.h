#pragma once

#include <string_view>

#include "transfer/model/value.h"

namespace dbsync::drivers::sqlite {

inline constexpr const char* kFamily = "sqlite";

/// What `Type::wire` holds: the conversions that SQLite makes when it stores a value in the column.
enum Affinity : int { kNone, kText, kNumeric, kReal };

/// The first byte of a cell. A number's eight bytes or a string's follow.
enum StorageClass : char { kIntegerClass = 'i', kRealClass = 'r', kTextClass = 't', kBlobClass = 'b' };

Type TypeOf(std::string_view declared);

/// UTF-16 cannot represent bytes that are not UTF-8, and SQLite replaces a few characters that are.
inline Type InEncoding(Type type, std::string_view encoding) {
  type.opaque = encoding != "UTF-8" && type.wire != kReal && type.kind != Kind::kInteger;
  return type;
}

/// The closest declaration under which every value of `foreign` stays as it is.
Type HomeFor(const Type& foreign);

Codec TaggedCodec();

/// Encodes an integer, a float, text or bytes as it is.
void AppendStored(const Value& value, Buffer& out);

}  // namespace dbsync::drivers::sqlite
