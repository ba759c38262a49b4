#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/value.h"

namespace dbsync::drivers::mysql {

inline constexpr const char* kFamily = "mysql";

enum class Flavour { kMariaDb, kMysql };

/// What `Type::wire` holds: what a column needs besides being named.
enum Wire : int {
  kPlain,
  kDisplayed,  ///< A number that is printed with leading zeros, unless it is part of a sum.
  kCounted,    ///< BIT and YEAR: read as a number, and loaded through a cast, as digits mean something else to them.
  kConverted,  ///< Text that is not stored as UTF-8.
  kLegacy,     ///< The same, where UTF-8 cannot represent every value. See legacy_text.h.
  kTypedJson,  ///< JSON that is MySQL's on both sides, and so keeps its scalars' types. See typed_json.h.
};

/// `declared` is as in information_schema.columns.column_type, such as "int(10) unsigned".
Type TypeOf(std::string_view declared, std::string_view charset, Flavour flavour);

/// The closest type that holds every value of `foreign`, which may be the other flavour's.
Type HomeFor(const Type& foreign, Flavour flavour);

/// Does an index on it need a prefix length?
bool IsLargeObject(const Type& type);

bool IsEnumOrSet(const Type& type);
/// True for an enum whose '' is no label, but what a lax server stores in place of a wrong one.
bool RefusesBlank(const Type& type);

/// Cells are the text protocol's, in UTF-8, but a float is its double's eight bytes.
Codec TextCodec();

/// Appends what LOAD DATA reads as the float in this cell.
void AppendFloatCell(std::string_view cell, Buffer& out);

/// An enum's or a set's; else none.
std::vector<std::string> LabelsOf(const Type& type);

/// The type that a user means by `name`; nullopt unless dbsync knows what it holds.
std::optional<Type> TypeNamed(const std::string& name, Flavour flavour);

}  // namespace dbsync::drivers::mysql
