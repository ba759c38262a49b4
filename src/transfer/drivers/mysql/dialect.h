#pragma once

#include <string>
#include <string_view>

#include "transfer/drivers/mysql/types.h"
#include "transfer/ports/dialect.h"

namespace dbsync::drivers::mysql {

/// A string constant, for a session whose `sql_mode` is ours.
std::string QuoteText(std::string_view text);

class MysqlDialect final : public Dialect, public SqlKeyHasher {
 public:
  MysqlDialect()
      : Dialect({.family = kFamily,
                 .codec = TextCodec(),
                 .alters_columns = true,
                 .name_limit = {.characters = 64},
                 .retype = "ALTER TABLE {0} MODIFY {1} {2}{3}",
                 .allow_null = "ALTER TABLE {0} MODIFY {1} {2}{3}"}) {}

  const SqlKeyHasher* key_hasher() const override { return this; }
  std::string Quote(std::string_view name) const override;
  std::string Literal(const Value& value, const Type& type) const override;
  std::string Readable(const std::string& sql, const Type& type) const override;
  void MapTypes(Table& table) const override;
  std::optional<TypedJson> AsTypedJson(const Column& column) const override;
  std::optional<TextHash> OwnTextHash() const override;
  std::optional<std::string> Slot(const Scope& scope, const KeyHashing& hashing) const override;

  Flavour flavour() const { return flavour_; }
  void SetFlavour(Flavour flavour) { flavour_ = flavour; }

 private:
  std::string Number(const Column& column, KeyHashing::Term::Form form, const TextHash& hash) const;
  void BoundKey(Table& table, const std::vector<std::string>& key) const;
  void FitRow(Table& table) const;

  Flavour flavour_ = Flavour::kMariaDb;
};

/// SQL for bytes that stand for the cells of `columns`, and for no other cells.
std::string RowImage(const Dialect& dialect, const std::vector<Column>& columns);

/// SQL for the strongest fast hash of `sql`, in hex. MySQL 9.6 has dropped SHA-1.
std::string HexDigest(const std::string& sql, Flavour flavour);
/// The first 64 bits of that hash.
std::uint64_t DigestPrefix(std::string_view bytes, Flavour flavour);

/// The bytes of `RowImage`, from a row that was read.
void AppendRowImage(Row row, const std::vector<Column>& columns, Buffer& out);

}  // namespace dbsync::drivers::mysql
