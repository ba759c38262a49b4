#pragma once

#include <deque>
#include <mutex>

#include "transfer/drivers/sqlite/types.h"
#include "transfer/ports/dialect.h"

struct sqlite3;

namespace dbsync::drivers::sqlite {

class SqliteDialect final : public Dialect, public SqlKeyHasher {
 public:
  SqliteDialect() : Dialect({.family = kFamily, .codec = TaggedCodec(), .locks_rows = false}) {}

  const SqlKeyHasher* key_hasher() const override { return this; }
  std::string Literal(const Value& value, const Type& type) const override;
  std::optional<TextHash> OwnTextHash() const override { return std::nullopt; }
  void MapTypes(Table& table) const override;
  std::optional<std::string> Slot(const Scope& scope, const KeyHashing& hashing) const override;

  void SetEncoding(std::string encoding) { encoding_ = std::move(encoding); }

  /// Adds the functions that this dialect's SQL calls. The dialect must outlive the connection.
  void Register(sqlite3* connection) const;

  /// The hashing that SQL knows by this number, or null.
  const KeyHashing* FindHashing(std::size_t number) const;

 private:
  std::string encoding_ = "UTF-8";
  mutable std::mutex mutex_;
  mutable std::deque<KeyHashing> hashings_;  // Guarded by mutex_.
};

}  // namespace dbsync::drivers::sqlite
