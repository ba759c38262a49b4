#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/postgres/types.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::postgres {

/// A string constant, whatever the session's settings.
std::string QuoteText(std::string_view text);

/// An array of such constants, which needs a cast.
std::string TextArray(const std::vector<std::string>& texts);

/// What to select from to get a row with the schema and the name of each table.
std::string NameRows(const std::vector<TableName>& tables);

/// The text that the server reads as this value.
void AppendInputText(const Value& value, Buffer& out);

class PostgresDialect final : public Dialect, public SqlKeyHasher {
 public:
  PostgresDialect()
      : Dialect({.family = kFamily,
                 .codec = BinaryCodec(),
                 .has_schemas = true,
                 .alters_columns = true,
                 .name_limit = {.bytes = 63},
                 .retype = "ALTER TABLE {0} ALTER {1} TYPE {2}",
                 .allow_null = "ALTER TABLE {0} ALTER {1} DROP NOT NULL"}) {}

  const SqlKeyHasher* key_hasher() const override { return this; }
  std::string Literal(const Value& value, const Type& type) const override;
  std::string Readable(const std::string& sql, const Type& type) const override;
  std::string NotStoredIn(const std::vector<TableName>& descendants) const override;
  void MapTypes(Table& table) const override;
  std::optional<TextHash> OwnTextHash() const override;
  std::optional<std::string> Slot(const Scope& scope, const KeyHashing& hashing) const override;
  std::string InBuckets(const std::string& slot, const BucketSet& chosen) const override;

  /// Says in which encoding the database stores text.
  void SetEncoding(std::string encoding) { encoding_ = std::move(encoding); }

 private:
  std::string Number(const Column& column, KeyHashing::Term::Form form, const TextHash& hash) const;

  std::string encoding_ = "UTF8";
};

}  // namespace dbsync::drivers::postgres
