#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/odbc/quirks.h"
#include "transfer/model/value.h"

namespace dbsync::drivers::odbc {

/// A column's type as the driver describes it. Sizes of 0 are no limit.
struct Declaration {
  int sql_type = 0;
  std::string name;
  std::int64_t size = 0;
  int digits = 0;

  /// Takes the sizes from a full name, such as "decimal(8,2) unsigned".
  static Declaration Parse(int sql_type, std::string_view name);
};

/// One product's types. `Type::wire` is 0, or the position of the type among its quirks, from 1.
class Types {
 public:
  /// `offered` is the answer of SQLGetTypeInfo.
  Types(const Quirks& quirks, std::string_view product, const TextRows& offered);

  const std::string& family() const { return family_; }
  Type Of(const Declaration& declared) const;
  /// A type that holds `foreign`'s values. Unless `room` is 0, a string gets at most so many characters.
  Type HomeFor(const Type& foreign, std::int64_t room) const;
  TypeQuirk QuirkOf(const Type& type) const;

 private:
  struct Offer {
    std::string name;
    std::int64_t size = 0;
    bool takes_sizes = true;
  };

  Type Plain(const Declaration& declared) const;
  Type Moment(const Declaration& declared) const;
  /// Nullopt if the product lacks the type, or has it only in a smaller size.
  std::optional<Type> Make(int sql_type, const std::string& sizes = "", std::int64_t size = 0) const;
  std::optional<Type> Closest(const Type& foreign, std::int64_t room) const;

  const Quirks& quirks_;
  std::string family_;
  std::map<int, Offer> offers_;
};

/// A cell is the value's text in one canonical form, or its bytes.
Codec TextCodec();

/// Turns the driver's text for a value into its cell.
void AppendCell(std::string_view text, const Type& type, Buffer& out);

}  // namespace dbsync::drivers::odbc
