#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "core/endpoint.h"
#include "core/schedule.h"

namespace dbsync {

constexpr int kMostThreads = 256;

enum class Mode { kMirror, kUpsert, kAppend };
enum class SchemaChanges { kAdd, kFail };
enum class Cascades { kFail, kAllow };
enum class NameStyle { kKeep, kLower, kSnake };
enum class ZeroDates { kFail, kNullify };
enum class Triggers { kFire, kSkip };

struct Mask {
  enum class Kind { kNull, kHash, kEmail, kValue, kKeep };
  Kind kind = Kind::kNull;
  std::string value;  ///< For kValue.
};

struct DeleteLimit {
  double amount = 0;
  bool is_percent = false;  ///< Of the destination's rows in scope; else a count.
};

/// Splits a table by the values of some columns.
struct Partitioning {
  std::vector<std::string> columns;
  /// If set, its rows are the values of `columns` to sync, and all other partitions stay untouched.
  std::string source_query;
  /// Partitions that it lists and `source_query` does not are deleted, in mirror mode.
  std::string dest_query;
};

/// One entry of `tables`, with the contract's top-level defaults filled in. Empty means not given.
struct TableSpec {
  std::string table;       ///< A name, "schema.name", or a pattern with * and ?.
  std::string dest_table;  ///< Default: the source's name.
  std::string query;       ///< `source.from`. With it, `table` names the destination alone.
  std::vector<std::string> id_columns;
  std::vector<std::string> columns;
  std::vector<std::string> exclude_columns;
  bool columns_from_dest = false;  ///< Without `columns`, sync the destination's rather than the source's.
  std::string where;
  std::optional<std::string> dest_where;  ///< Replaces `where` in the destination; "" is the whole table.
  Mode mode = Mode::kMirror;
  bool new_ids_only = false;  ///< Append only keys above the destination's highest in each partition.
  std::string cursor;
  std::optional<std::int64_t> cursor_overlap;  ///< Seconds for a date or time, else units of the column.
  bool allow_empty_source = false;
  std::optional<DeleteLimit> max_deletes;
  SchemaChanges schema_changes = SchemaChanges::kAdd;
  Cascades cascades = Cascades::kFail;           ///< When a write to this table makes a foreign key change other rows.
  std::map<std::string, std::string> transform;  ///< Column to SQL. In SQL, the table is also known as `t`.
  std::map<std::string, Mask> mask;

  std::string dest_schema;  ///< For a destination whose name has none.
  NameStyle names = NameStyle::kKeep;
  std::map<std::string, std::string> rename;        ///< The source's column to the destination's.
  std::map<std::string, std::string> types;         ///< The source's type to that of a column which is created.
  std::map<std::string, std::string> column_types;  ///< The source's column to the same.
  ZeroDates zero_dates = ZeroDates::kFail;
  Triggers triggers = Triggers::kFire;

  /// Names that stand for SQL in `id_columns` and `partition`, on each side.
  std::map<std::string, std::string> source_pseudo_columns;
  std::map<std::string, std::string> dest_pseudo_columns;
  std::optional<std::int64_t> chunk_size;
  std::optional<int> threads;
  Partitioning partition;

  std::set<std::string> own_keys;      ///< The keys that the entry itself gives, rather than the top level.
  std::set<std::string> own_masks;     ///< Likewise among `mask`.
  std::set<std::string> own_excludes;  ///< Likewise among `exclude_columns`.
};

struct Hooks {
  std::string on_success;
  std::string on_failure;
  std::string on_sla;
};

/// What to sync, in the one language that the engine knows.
struct Contract {
  std::string id;
  Endpoint source;
  Endpoint dest;
  std::vector<TableSpec> tables;  ///< Never empty.
  std::vector<std::string> exclude;
  std::string mask_key;                               ///< DBSYNC_MASK_KEY; set if any mask needs it.
  bool full = false;                                  ///< As --full.
  std::optional<std::chrono::seconds> write_timeout;  ///< For each writing statement.

  std::optional<ScheduleSpec> schedule;
  std::optional<std::chrono::milliseconds> timeout;
  std::optional<std::chrono::milliseconds> sla;
  Hooks hooks;
  bool async = false;
  bool verbose = false;
  bool viant = false;                ///< It was written for viant/dbsync.
  std::vector<std::string> notices;  ///< What the parser has to tell the user, once.
};

}  // namespace dbsync
