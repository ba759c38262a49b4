#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/buckets.h"
#include "transfer/model/naming.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"
#include "transfer/model/value.h"

namespace dbsync::inline ports {

/// Joins the conditions that are not empty. An empty condition holds for every row.
std::string AllOf(std::initializer_list<std::string_view> conditions);

/// Holds where `condition` is false or unknown.
std::string Unless(std::string_view condition);

/// " where `condition`", or nothing.
std::string Where(std::string_view condition);

/// Computes in SQL the slots that `KeyHasher` computes in dbsync. Any thread may use it.
class SqlKeyHasher {
 public:
  virtual ~SqlKeyHasher() = default;

  /// The text hash to use if the other side can compute it too; nullopt if any will do.
  virtual std::optional<TextHash> OwnTextHash() const = 0;

  /// SQL for a row's slot, which `hashing` must outlive; nullopt if this engine cannot compute it.
  virtual std::optional<std::string> Slot(const Scope& scope, const KeyHashing& hashing) const = 0;

  /// The condition that the bucket of `slot` is one of `chosen`.
  virtual std::string InBuckets(const std::string& slot, const BucketSet& chosen) const;

 protected:
  /// A decimal with no fraction as `type`, the engine's 64-bit integer; 0 if it is too large for that.
  static std::string WholeNumber(const std::string& sql, std::string_view type);

  /// For an engine whose integers have 64 bits: folds the SQL of each term's number into that of the slot.
  static std::string CombineTerms(const Scope& scope, const KeyHashing& hashing,
                                  const std::vector<std::string>& numbers, std::string_view divide);
};

/// A JSON column that can hold dates and bytes, which its text shows as strings.
struct TypedJson {
  std::string test;                  ///< The condition that a document has any.
  int wire = 0;                      ///< The `Type::wire` whose cells keep their types.
  std::optional<Obstacle> obstacle;  ///< Set if the driver has no such wire.
};

/// An engine's SQL and types, with no connection. The virtual methods are what a driver has to say, and the others
/// build standard SQL from that. Any thread may use it.
class Dialect {
 public:
  struct Traits {
    std::string family;  ///< The `Type::family` of this engine's types.
    Codec codec;
    bool has_schemas = false;     ///< A source's schemas can be kept, as folders of tables inside one database.
    bool locks_rows = true;       ///< It has SELECT FOR UPDATE. Else a writer has the table to itself.
    bool alters_columns = false;  ///< A column can get a default, NOT NULL and a foreign key later.
    NameLimit name_limit;
    /// For advice: gives the column {1} of the table {0} the type {2}, or lets it be NULL. {3} is the rest of its
    /// definition.
    std::string_view retype;
    std::string_view allow_null;
  };

  explicit Dialect(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Dialect() = default;

  const Traits& traits() const { return traits_; }

  /// Null if the engine cannot compute slots.
  virtual const SqlKeyHasher* key_hasher() const = 0;

  virtual std::string Quote(std::string_view name) const;

  /// `value` fits `type` and is not NULL.
  virtual std::string Literal(const Value& value, const Type& type) const = 0;

  /// What to select so that the value of `sql` arrives as the codec expects.
  virtual std::string Readable(const std::string& sql, const Type& /*type*/) const { return sql; }

  /// The condition that a row is stored in none of these descendants of its table; empty where tables have none.
  virtual std::string NotStoredIn(const std::vector<TableName>& /*descendants*/) const { return {}; }

  /// Gives each of `table`'s columns, which have another database's types, a type here that holds their values.
  virtual void MapTypes(Table& table) const = 0;

  /// Nullopt for any other column.
  virtual std::optional<TypedJson> AsTypedJson(const Column& /*column*/) const { return std::nullopt; }

  /// Ends a query so that it gives only the row after the first `skip`.
  static std::string OneRow(std::int64_t skip);

  /// The condition that `columns` equal one of `tuples`, which hold literals.
  std::string OneOf(const std::vector<Column>& columns, const std::vector<std::vector<std::string>>& tuples) const;

  /// The condition that a row's bucket is one of `chosen`. `hashing` has terms.
  std::string RowsInBuckets(const Scope& scope, const KeyHashing& hashing, const BucketSet& chosen) const {
    return key_hasher()->InBuckets(*key_hasher()->Slot(scope, hashing), chosen);
  }

  std::string Name(const TableName& table) const;
  std::string Names(const std::vector<std::string>& columns) const;
  std::string Names(const std::vector<Column>& columns) const;
  /// The column's quoted name, or its expression.
  std::string Sql(const Column& column) const;
  std::string From(const Scope& scope) const;
  /// The name by which a statement reaches the table's rows, with or without those of its descendants.
  std::string RowsOf(const Table& table) const;
  /// A column for `count(*)`.
  Column CountOfRows() const;

  /// Reads `columns` of the scope's rows that meet `condition`.
  std::string Select(const Scope& scope, const std::vector<Column>& columns, std::string_view condition) const;
  /// The half-open range; an empty literal is no bound. The range with no lower bound takes the NULLs.
  std::string Range(const Column& column, const std::string& lower, const std::string& upper) const;

  Value Decode(Cell cell, const Type& type, Buffer& scratch) const;
  /// "NULL" for NULL.
  std::string CellLiteral(Cell cell, const Type& type) const;
  /// The literal of another column's value; nullopt if it does not fit.
  std::optional<std::string> LiteralIfFits(Value value, const Type& type) const;

  /// The part of `create index` and of a key's constraint between the parentheses.
  std::string IndexParts(const Index& index) const;
  /// From "foreign key" to the actions; `parent` is the quoted name of the table that it refers to.
  std::string ForeignKeyClause(const ForeignKey& key, const std::string& parent) const;

 private:
  Traits traits_;
};

}  // namespace dbsync::inline ports
