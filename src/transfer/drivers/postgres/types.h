#pragma once

#include <cstdint>
#include <string>

#include "transfer/model/value.h"

namespace dbsync::drivers::postgres {

inline constexpr const char* kFamily = "postgres";
inline constexpr const char* kNoEncoding = "SQL_ASCII";

/// The built-in types that travel in binary. `Type::wire` holds one of them; kTextOid stands in for all others.
enum TypeOid : int {
  kBoolOid = 16,
  kByteaOid = 17,
  kInt8Oid = 20,
  kInt2Oid = 21,
  kInt4Oid = 23,
  kTextOid = 25,
  kJsonOid = 114,
  kFloat4Oid = 700,
  kFloat8Oid = 701,
  kBpcharOid = 1042,
  kVarcharOid = 1043,
  kDateOid = 1082,
  kTimeOid = 1083,
  kTimestampOid = 1114,
  kTimestamptzOid = 1184,
  kNumericOid = 1700,
  kUuidOid = 2950,
  kJsonbOid = 3802,
};

/// `oid` and `modifier` are the base type's, if `name` is a domain.
Type TypeOf(std::int64_t oid, int modifier, std::string name);

/// A database in SQL_ASCII measures and pads text in bytes.
void SetLengthUnit(Type& type, bool bytes);

/// The closest type that holds every value of another engine's.
Type HomeFor(const Type& foreign);

/// Cells are in the binary format of COPY, or for kOther the value's text.
Codec BinaryCodec();

}  // namespace dbsync::drivers::postgres
