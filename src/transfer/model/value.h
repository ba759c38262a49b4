#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "core/buffer.h"

namespace dbsync::inline model {

enum class Kind : std::uint8_t {
  kNull,  ///< As a type: unknown, or a column that takes anything.
  kBool,
  kInteger,
  kDecimal,
  kFloat,
  kText,
  kBytes,
  kDate,
  kTime,
  kTimestamp,
  kUuid,
  kJson,   ///< Types only. The values are kText.
  kOther,  ///< Types only: one that travels as the kText that its server reads and prints.
};

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;
inline constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t kMinusInfinity = std::numeric_limits<std::int64_t>::min();

/// One value between two engines. It owns nothing.
struct Value {
  Kind kind = Kind::kNull;
  bool single = false;     ///< kFloat: it came from 32 bits, which decide its shortest text form.
  bool zoned = false;      ///< kTimestamp: an instant, given in UTC.
  bool unchecked = false;  ///< kText: it may not be UTF-8.
  bool from_enum = false;  ///< kText: MySQL's '', which another enum can hold without a label for it.
  bool is_list = false;    ///< kText: the labels of a set, which an array can take apart.
  bool unmapped = false;   ///< kText that Unicode cannot represent. `bytes` mean something to its own driver alone.
  /// kBool and kInteger. kDate in days and kTimestamp in microseconds, both since 2000-01-01 and possibly
  /// infinite. kTime in microseconds.
  std::int64_t integer = 0;
  double real = 0;
  /// kText and kBytes. kUuid as 16 bytes. kDecimal as digits with an optional sign and point, NaN or [-]Infinity.
  std::string_view bytes;

  static Value Of(Kind kind, std::int64_t integer) { return {.kind = kind, .integer = integer}; }
  static Value Of(Kind kind, std::string_view bytes) { return {.kind = kind, .bytes = bytes}; }
  static Value Float(double real, bool single = false) {
    return {.kind = Kind::kFloat, .single = single, .real = real};
  }
  static Value RawText(std::string_view bytes) { return {.kind = Kind::kText, .unchecked = true, .bytes = bytes}; }

  bool operator==(const Value&) const = default;
};

/// What a column can hold. Cells of two equal types have the same encoding, and are copied without decoding.
struct Type {
  Kind kind = Kind::kNull;
  std::string family;  ///< Which driver's codec encodes its cells.
  std::string name;    ///< As that engine's DDL has it.
  int wire = 0;        ///< For the driver's own use.

  std::int64_t min = kMinusInfinity;  ///< Of `Value::integer`.
  std::int64_t max = kInfinity;
  int precision = 0;           ///< kDecimal: all digits; 0 is any number of them, on both sides of the point.
  int scale = 6;               ///< Digits after the point, of a kDecimal, kTime or kTimestamp.
  std::int64_t max_chars = 0;  ///< 0 is no limit.
  std::int64_t max_bytes = 0;

  bool padded = false;          ///< The server pads values to the limit: text with spaces, bytes with zeros.
  bool single = false;          ///< kFloat of 32 bits.
  bool zoned = false;           ///< kTimestamp that is an instant.
  bool has_nan = false;         ///< Holds NaN and the infinities.
  bool has_zero_dates = false;  ///< Holds dates whose year, month or day is 0. They stay kText.
  bool no_nul = false;          ///< Refuses U+0000.
  bool no_emoji = false;        ///< Refuses characters of four bytes.
  bool normalised = false;      ///< kJson that the server parses and reformats.
  bool opaque = false;          ///< The server may change a value by rules that we do not know.
  bool dynamic = false;         ///< `kind` is only what the column usually holds; the codec decides what fits.

  std::string definition;  ///< What a user's type is made of, since two databases may mean different things by `name`.

  bool operator==(const Type&) const = default;
};

/// How a driver encodes values in cells. A cell that it encodes reads back from the server with the same bytes.
struct Codec {
  /// Throws if the cell is malformed. The value may point into `cell` or `scratch`.
  Value (*decode)(std::string_view cell, const Type& type, Buffer& scratch);
  /// `value` has passed `Fit`. False if the type cannot hold it after all.
  bool (*encode)(const Value& value, const Type& type, Buffer& out);
};

}  // namespace dbsync::inline model
