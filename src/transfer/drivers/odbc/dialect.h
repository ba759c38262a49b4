#pragma once

#include <string>
#include <string_view>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/types.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::odbc {

/// What the driver says of its SQL, and the product's quirks.
class OdbcDialect final : public Dialect {
 public:
  explicit OdbcDialect(Connection& connection);

  const SqlKeyHasher* key_hasher() const override { return nullptr; }
  std::string Quote(std::string_view name) const override;
  std::string Literal(const Value& value, const Type& type) const override;
  std::string Readable(const std::string& sql, const Type& type) const override;
  std::string NotStoredIn(const std::vector<TableName>& descendants) const override;
  void MapTypes(Table& table) const override;
  std::optional<TypedJson> AsTypedJson(const Column& column) const override;

  std::string QuoteText(std::string_view text) const;
  /// Stands for a parameter that is written to, or compared with, a column of this type.
  std::string Marker(const Type& type) const { return std::string(types_.QuirkOf(type).marker); }
  const Quirks& quirks() const { return quirks_; }
  const Types& types() const { return types_; }
  /// False if a statement that defines something commits, or may.
  bool RollsBackDefinitions() const { return rolls_back_definitions_; }

 private:
  OdbcDialect(Connection& connection, Types types);

  const Quirks& quirks_;
  Types types_;
  std::string quote_;
  bool rolls_back_definitions_;
};

}  // namespace dbsync::drivers::odbc
