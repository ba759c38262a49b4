#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/buckets.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"
#include "transfer/model/value.h"

namespace dbsync {

/// Joins the conditions that are not empty. An empty condition holds for every row.
std::string AllOf(std::initializer_list<std::string_view> conditions);

/// Holds where `condition` is false or unknown.
std::string Unless(std::string_view condition);

/// " where `condition`", or nothing.
std::string Where(std::string_view condition);

/// An engine's SQL and types, with no connection. What standard SQL can say is written here, once; a driver
/// overrides the rest. Any thread may use it.
class Dialect {
 public:
  virtual ~Dialect() = default;

  /// The `Type::family` of this engine's types.
  virtual std::string family() const = 0;
  virtual Codec codec() const = 0;
  virtual std::string Quote(std::string_view name) const;
  /// `value` fits `type` and is not NULL.
  virtual std::string Literal(const Value& value, const Type& type) const = 0;
  /// What to select so that the value of `sql` arrives as the codec expects.
  virtual std::string Readable(const std::string& sql, const Type& /*type*/) const { return sql; }
  /// Ends a query so that it gives only the row after the first `skip`.
  virtual std::string OneRow(std::int64_t skip) const;

  /// Ends a query so that other writers wait for its rows until the transaction ends.
  virtual std::string ForUpdate() const { return " for update"; }

  /// The condition that a row is stored in none of these descendants of its table.
  virtual std::string NotStoredIn(const std::vector<TableName>& /*descendants*/) const { return {}; }

  /// Gives each of `table`'s columns, which have another database's types, a type here that holds their values.
  virtual void MapTypes(Table& table) const = 0;
  /// Can a source's schemas be kept, as folders of tables inside one database?
  virtual bool HasSchemas() const { return false; }

  /// The text hash to use if the other side can compute it too; nullopt if any will do.
  virtual std::optional<TextHash> OwnTextHash() const { return std::nullopt; }
  /// SQL for a row's slot, which `hashing` must outlive; nullopt if this engine cannot compute it.
  virtual std::optional<std::string> Slot(const Scope& /*scope*/, const KeyHashing& /*hashing*/) const { return {}; }
  /// The condition that the bucket of `slot` is one of `chosen`.
  virtual std::string InBuckets(const std::string& slot, const BucketSet& chosen) const;

  /// The condition that `columns` equal one of `tuples`, which hold literals.
  virtual std::string OneOf(const std::vector<Column>& columns,
                            const std::vector<std::vector<std::string>>& tuples) const;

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
  /// A decimal with no fraction as `type`, the engine's 64-bit integer; 0 if it is too large for that.
  static std::string WholeNumber(const std::string& sql, std::string_view type);
  /// For an engine whose integers have 64 bits: folds the SQL of each term's number into that of the slot.
  static std::string CombineTerms(const Scope& scope, const KeyHashing& hashing,
                                  const std::vector<std::string>& numbers, std::string_view divide);
};

}  // namespace dbsync
