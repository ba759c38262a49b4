#pragma once

#include <string>
#include <string_view>

#include "transfer/drivers/dialect.h"
#include "transfer/drivers/postgres/types.h"

namespace dbsync::postgres {

/// A string constant, whatever the session's settings.
std::string QuoteText(std::string_view text);

/// The text that the server reads as this value.
void AppendInputText(const Value& value, Buffer& out);

class PostgresDialect final : public Dialect {
 public:
  std::string family() const override { return kFamily; }
  Codec codec() const override { return BinaryCodec(); }
  std::string Literal(const Value& value, const Type& type) const override;
  std::string Readable(const std::string& sql, const Type& type) const override;
  void Adopt(Table& table) const override;
  bool HasSchemas() const override { return true; }
  std::optional<TextHash> OwnTextHash() const override;
  std::optional<std::string> Slot(const Scope& scope, const Slotting& slotting) const override;
  std::string InBuckets(const std::string& slot, const BucketSet& chosen) const override;

  /// Says whether the database stores text as UTF-8.
  void SetUtf8(bool utf8) { utf8_ = utf8; }

 private:
  std::string Number(const Column& column, Slotting::Term::Form form, const TextHash& hash) const;

  bool utf8_ = true;
};

}  // namespace dbsync::postgres
