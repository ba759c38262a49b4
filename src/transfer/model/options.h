#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/contract.h"

namespace dbsync {

/// Keys with their values.
using MemoryEntries = std::vector<std::pair<std::string, std::string>>;

/// What earlier runs left behind. It is a cache: an entry may be missing or old, and neither method throws.
/// Any thread may call it.
class Memory {
 public:
  virtual ~Memory() = default;

  /// `key` is printable ASCII and the value is any bytes. Loading counts as a use, which puts off expiry.
  virtual std::optional<std::string> Load(const std::string& key) = 0;
  virtual void Save(const MemoryEntries& entries) = 0;
};

/// One differing row. Values are text, nullopt is NULL, and a masked column shows no old value.
struct Difference {
  enum class Kind { kInsert, kUpdate, kDelete };
  struct Cell {
    std::string column;
    bool is_key = false;
    bool changed = false;
    std::optional<std::string> old_value;  ///< The destination's; unset for an insert.
    std::optional<std::string> new_value;  ///< The source's; unset for a delete.
  };

  Kind kind = Kind::kInsert;
  std::string table;
  std::vector<Cell> cells;
};

struct Shard {
  int index = 0;
  int count = 1;
};

/// What a run inherits from those whose process was lost.
struct Takeover {
  std::vector<std::string> lost_runs;  ///< The run ids whose sessions in the destination are to be ended.
  std::string receipt;                 ///< If the commit that it stands for took place, the run only reports that.
};

struct SyncOptions {
  bool dry_run = false;  ///< Stop before applying, as `diff` does.
  bool full = false;
  std::optional<int> threads;
  Shard shard;
  Memory* memory = nullptr;  ///< Optional; must outlive the run.
  /// In a dry run, gets the differences one at a time. Returning false skips the rest of that table's.
  std::function<bool(const Difference&)> on_difference;
  /// Runs just before the destination commits, and may throw to roll back. With it, the run can be taken over: by
  /// the job's run id, and by the receipt, which is any bytes.
  std::function<void(const std::string& receipt)> before_commit;
  Takeover takeover;

  std::optional<DeleteLimit> max_deletes;  ///< Overrides every table's `maxDeletes`.
  /// Names the contract among those that share `memory`; by default its id does.
  std::string owner;
  /// Tells whether another owner's contract is still in use beside this one. If so, a run is refused that would delete
  /// that one's rows or have its own deleted by it. Any thread may call it.
  std::function<bool(const std::string& owner)> is_active;
  Memory* claims = nullptr;    ///< Where owners note which rows are theirs; by default in `memory`.
  bool suggest_rules = false;  ///< For `Outline`, which then reads the columns in question.
};

/// What a run would do with one table.
struct TableOutline {
  struct Column {
    std::string name;
    std::string source_type;
    std::string dest_type;
    bool added = false;  ///< The destination's table exists and lacks it.
    std::string mask;    ///< "null", "hash", "email" or "value"; empty if it is copied in the clear.
    /// With `suggest_rules`: an entry for `types` that suits the column better, and whether all its values fit that.
    std::string rule_from;
    std::string rule_to;
    bool fits_rule = true;
  };

  std::string source;
  std::string dest;
  bool created = false;
  std::int64_t estimated_rows = 0;
  std::vector<std::string> key;  ///< Empty: the whole row.
  std::vector<Column> columns;
  std::string method;  ///< How it finds the differences, and why.
  std::vector<std::string> notices;
  bool has_zero_dates = false;  ///< With `suggest_rules`: in rows or defaults, where the destination has none.
};

}  // namespace dbsync
