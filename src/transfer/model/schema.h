#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/model/sql_text.h"
#include "transfer/model/value.h"

namespace dbsync::inline model {

struct TableName {
  std::string schema;  ///< Empty on an engine that has none.
  std::string name;

  bool operator==(const TableName&) const = default;
  bool operator<(const TableName& other) const {
    return schema != other.schema ? schema < other.schema : name < other.name;
  }
};

struct Default {
  std::string sql;                     ///< In the engine's dialect.
  std::optional<std::string> literal;  ///< Its text, if it is a constant.
  bool now = false;                    ///< It is the current time.
};

/// Tells a constant or the clock from any other expression, in the syntax that engines share.
Default ClassifyDefault(std::string sql, std::string_view bare);

/// Something that must exist before a table can be made, in the engine's dialect.
struct Prerequisite {
  std::string name;
  std::string sql;
  std::string growth;  ///< Adds to an older version of it what that lacks, such as an enum's new labels.

  bool operator==(const Prerequisite&) const = default;
};

/// Why something cannot be synced, in the two parts of an `Error`.
struct Obstacle {
  std::string cause;
  std::string advice;
};

struct Column {
  std::string name;
  Type type;
  std::string sql;  ///< An expression that is read in the column's place.
  std::string collation;
  std::string order;       ///< Columns with the same word here, if it is not empty, sort their values alike.
  bool scattered = false;  ///< Rows that are neighbours in its order lie far apart on disk.
  bool nullable = true;
  bool generated = false;
  bool identity = false;   ///< A sequence gives its default.
  bool immutable = false;  ///< An insert may set it, but an update may not.
  std::optional<Default> default_value;
  std::vector<Prerequisite> prerequisites;
  std::string expression;           ///< What a generated column is computed by, if the engine tells.
  std::vector<std::string> labels;  ///< Of an enum or a set.
  bool is_flag = false;             ///< An integer type that stands for a boolean.
  bool is_set = false;              ///< A value is any number of labels, with commas between them.
  bool is_rowid = false;            ///< Its `identity` is one past the highest row, and no counter.
  std::optional<std::int64_t>
      counter;  ///< The last value that its `identity` gave, if that rises and the user may read it.
  std::optional<Obstacle> obstacle;  ///< Fails a run that would read it from the source as it is.
};

struct Index {
  struct Part {
    std::string column;
    bool descending = false;
    int prefix = 0;  ///< Only so many characters are indexed.
  };

  std::string name;
  std::vector<Part> parts;
  bool unique = false;
  bool primary = false;
  bool partial = false;  ///< It has a condition or expressions, and `parts` are just the columns that it depends on.

  std::vector<std::string> Columns() const;
  /// Adds those of `columns` that `sql` uses: its expressions and its condition.
  void AddColumnsUsedBy(std::string_view sql, const std::vector<Column>& columns);
};

struct ForeignKey {
  std::string name;
  TableName child;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  std::string on_delete = "no action";  ///< As SQL keywords, in lower case.
  std::string on_update = "no action";
  bool deferred = false;
  bool child_is_readable = true;  ///< The user may read `columns` in all of the child's rows.
  bool partial =
      false;  ///< It covers only some partitions of the child or of the parent, so a new table must not repeat it.
  bool enforced = true;  ///< Else rows may break it, as SQLite allows.

  /// Does deleting a parent, or changing its `parent_columns`, write to the child's rows?
  bool ActsOnDelete() const { return on_delete != "no action" && on_delete != "restrict"; }
  bool ActsOnUpdate() const { return on_update != "no action" && on_update != "restrict"; }
  bool Acts() const { return ActsOnDelete() || ActsOnUpdate(); }
};

/// A check, a special index or the like, which only its own engine can recreate.
struct Extra {
  std::string description;
  std::string family;
  std::string head;  ///< The statement is `head`, the table's name, then `tail`. Empty if it cannot be recreated, or if
                     ///< `tail` is a clause of CREATE TABLE.
  std::string tail;
};

struct Table {
  TableName name;
  std::string query;  ///< If set, it stands in for a table.
  std::vector<Column> columns;
  std::vector<Index> indexes;
  std::vector<ForeignKey> foreign_keys;
  std::vector<ForeignKey> referrers;  ///< Those whose parent it is.
  std::vector<Extra> extras;
  std::vector<TableName> ancestors;    ///< The tables that it inherits from or is a partition of, at any depth.
  std::vector<TableName> descendants;  ///< Those that inherit from it, at any depth. Partitions are not among them.
  bool only = false;                   ///< Statements leave out the rows of its descendants. The plan sets this.
  bool stored = true;                  ///< Not a view, a query or a foreign table.
  bool transactional = true;           ///< It has snapshots, and can roll back.
  std::string storage;                 ///< The storage engine's name, if there is a choice.
  std::string all_versions;            ///< If it keeps its rows' old versions, what follows its name to read those too.
  bool has_triggers = false;
  bool clustered = false;  ///< Its rows lie in its primary key's index.
  std::int64_t rows = 0;   ///< Estimates.
  std::int64_t bytes = 0;
  std::string last_write;  ///< A hint, which usually changes when a row does.

  const Column* Find(std::string_view column) const;
  const Index* PrimaryKey() const;
  /// True if no two rows can agree in all of these columns, NULLs aside.
  bool IsUnique(const std::vector<std::string>& names) const;
  /// The named columns and those that the generated ones among them are computed from, which without an
  /// expression may be any.
  std::vector<std::string> WithInputs(std::vector<std::string> names) const;

  bool HasIndexOn(std::string_view first_column) const;
};

/// What columns that are added to a table get once they are filled.
struct Additions {
  Table table;  ///< As a new one would be, with only the indexes, foreign keys and extras that use those columns.
  std::vector<Column> columns;  ///< Those that are to get a default or NOT NULL.
};

/// The rows and columns that a run syncs, on one side.
struct Scope {
  Table table;
  std::string alias;            ///< The table's name inside statements.
  std::vector<Column> columns;  ///< In the order of the cells: the key first.
  std::size_t key_size = 0;     ///< 0 if there is no key, so that rows are a multiset.
  std::string filter;           ///< The contract's `where`.

  std::vector<Column> Key() const { return {columns.begin(), columns.begin() + static_cast<std::ptrdiff_t>(key_size)}; }
  bool KeyIsUnique() const;
  /// The condition under which a key names one row: none if the table itself keeps keys unique.
  std::string KeyFilter() const { return KeyIsUnique() ? "" : filter; }
  std::optional<std::size_t> Position(std::string_view column) const;
};

/// The position of `name`: spelled the same or, failing that, as the only one that differs just in case.
std::optional<std::size_t> FindColumn(const std::vector<Column>& columns, const std::string& name);

// How notices name the parts of a table's definition.

std::string LeftOut(const Table& table, const std::string& what, const std::string& why);
std::string DescribeCheck(const Check& check);
std::string DescribeIndex(const Index& index);
std::string DescribeForeignKey(const ForeignKey& key);

}  // namespace dbsync::inline model
