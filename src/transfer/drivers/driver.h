#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include <set>
#include "core/endpoint.h"
#include "transfer/model/buckets.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"
#include "transfer/ports/dialect.h"

// All that the engine knows of a database. Every call throws `Error` on failure, and soon after a stop.

namespace dbsync {

inline constexpr std::chrono::seconds kConnectTimeout(15);
inline constexpr std::chrono::seconds kLockTimeout(120);

using Notify = std::function<void(std::string)>;

/// Differences of one kind, for one table.
struct Change {
  enum class Action { kInsert, kUpdate, kDelete };

  Action action = Action::kInsert;
  const Scope* scope = nullptr;
  std::uint64_t count = 0;
  /// Opens the rows, as often as needed: the new ones, or for a delete their keys. An update sets every column past
  /// the key. Without a key, a delete has whole rows, and removes one copy for each.
  std::function<std::unique_ptr<RowReader>()> open;
};

/// Throws a transient error unless `affected` is what `change` has to affect.
void ExpectAffected(const Change& change, std::uint64_t affected);

/// Where a transaction has written more rows than `Session::Apply` was given. It may name too much, but never too
/// little, except for cascades on an engine that does not count them: the plan follows those by the foreign keys.
struct SideEffects {
  std::set<TableName> tables;    ///< With a partition or an inheriting table come its ancestors.
  bool anywhere = false;         ///< There may be others.
  bool counts_cascades = false;  ///< `tables` has those that cascades have reached too.
  /// The tables whose writes may have cascaded into one that the user cannot see, each with the GRANT to see it.
  std::map<TableName, std::string> unseen_cascades;
};

/// What a run's modes and filters say of the destination's tables.
struct ExpectedWrites {
  std::vector<TableName> deleting;  ///< The run deletes rows of these.
  std::vector<TableName> keeping;   ///< These may hold rows that the source has no say in.
};

/// Shares out a table into slices, each of which is cheap to read on its own.
struct Cuts {
  Column column;
  std::vector<std::string> bounds;  ///< Rising literals. Each ends a slice and starts the next.

  std::size_t size() const { return bounds.size() + 1; }
};

/// One connection. Use from one thread at a time. Ending it rolls back what is not committed.
class Session {
 public:
  virtual ~Session() = default;

  /// Streams a query whose columns are made by `Dialect::Readable`. The session can do nothing else until the
  /// reader has reached its end, and nothing at all if the reader is dropped before.
  virtual std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) = 0;
  /// `Read` for the scope's rows that meet `condition`. `scope` must outlive the reader.
  virtual std::unique_ptr<RowReader> Scan(const Dialect& dialect, const Scope& scope, std::string_view condition) {
    return Read(dialect.Select(scope, scope.columns, condition), scope.columns);
  }
  /// The names and types of a query's columns.
  virtual std::vector<Column> Describe(const std::string& sql) = 0;
  /// Makes the types of the scope's columns true of the values that they hold, where the engine does not.
  virtual void InferTypes(Scope& /*scope*/, const std::vector<std::size_t>& /*columns*/) {}

  /// From now on, reads see one state, and `tables` keep their definitions. So does what `queries` read, which are
  /// the contract's and may be wrong: their errors are left for later calls to report.
  virtual void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) = 0;

  /// False if the query reads a table that has no snapshots.
  virtual bool IsTransactional(const std::string& /*query*/) { return true; }

  /// Throws a transient error if a change that snapshots do not hide, such as a TRUNCATE, may have reached what this
  /// session has read in its snapshot.
  virtual void CheckSnapshot() {}
  /// Makes `others` see the same state; false if that cannot be proved. Call it before reading any rows.
  virtual bool ShareSnapshot(const std::vector<Session*>& /*others*/, const std::vector<TableName>& /*tables*/) {
    return false;
  }
  /// True if a writer may be waiting for this process's snapshots, on an engine where `BeginSnapshot` overtakes it.
  virtual bool HasWaitingWriter() { return false; }
  virtual void EndSnapshot() = 0;
  /// Cuts a stored table near these rising shares of it, or at fewer places if it cannot.
  virtual Cuts Cut(const Scope& /*scope*/, const std::vector<double>& /*shares*/) { return {}; }

  /// False if a row may be on its way in a transaction that `HaveEnded` cannot see, as on a replica.
  virtual bool SeesOpenWriters() { return false; }
  /// Names the transactions that are open now, for `HaveEnded` in this run or a later one.
  virtual std::string OpenWriters() { return {}; }
  /// True if those transactions can no longer add to the scope's rows that meet `window`, whose bounds are on `cursor`.
  virtual bool HaveEnded(const std::string& /*writers*/, const Scope& /*scope*/, const Column& /*cursor*/,
                         const std::string& /*window*/) {
    return true;
  }

  /// Waits until no other dbsync run has these tables, then keeps them until the session ends. Runs with different
  /// `part`s share them, and an empty `part` stands for all.
  virtual void Lock(const std::vector<TableName>& tables, const std::string& part) = 0;

  /// For an engine that enforces foreign keys only when asked. It comes before `Lock`.
  virtual void ExpectWrites(const ExpectedWrites& /*writes*/) {}

  /// Makes an empty table under its work name. Unless `shared`, only this session may load it.
  virtual void Create(const Table& table, bool shared, const Notify& notify) = 0;
  /// Adds rows to a table that `Create` made, and returns a stamp for `ChangeDetector::Mark`.
  virtual std::string Load(const Scope& scope, RowReader& rows) = 0;
  /// Follows each `Load`, and commits what that has left open.
  virtual void KeepLoaded() {}
  /// Returns once no other session has a transaction open that has written to the work table.
  virtual void AwaitWriters(const TableName& /*work*/) {}
  /// Builds the loaded table's key and indexes.
  virtual void Complete(const Table& table, const Notify& notify) = 0;
  /// Drops a work table, if it is there.
  virtual void Discard(const TableName& work) = 0;

  /// Runs a prerequisite's `growth`. It comes before `BeginWrite`, and stays if that is rolled back.
  virtual void Grow(const Prerequisite& /*type*/) {}

  /// Tells these tables from others that may take their names while the session does not hold them.
  virtual std::string Identify(const std::vector<TableName>& /*tables*/) { return {}; }

  /// Starts the one transaction that changes existing tables, and keeps their definitions as they are.
  /// Returns a stamp for `ChangeDetector::Mark`.
  virtual std::string BeginWrite(const std::vector<TableName>& tables) = 0;
  /// Call it before any `Apply`.
  virtual void AddColumn(const TableName& table, const Column& column) = 0;
  /// Makes the changes in their order. If `circular`, their foreign keys need hold only at the end.
  virtual void Apply(std::span<const Change> changes, bool circular) = 0;
  /// Follows the last `Apply`. Runs the triggers that were deferred, and tells what else the transaction has written.
  virtual SideEffects FindSideEffects() { return {.anywhere = true}; }

  /// Can the transaction still read after `Apply` has failed?
  virtual bool SurvivesErrors() const { return false; }
  /// Undoes everything since `BeginWrite`.
  virtual void Rollback() = 0;
  /// Commits, and gives the `created` tables their names and foreign keys.
  virtual void Commit(const std::vector<const Table*>& created, const Notify& notify) = 0;
};

/// Reads all rows of a short query.
RowBatch ReadAll(Session& session, const std::string& sql, const std::vector<Column>& columns);

class SessionPool;

/// Finds the buckets of one scope in which rows have changed, and moves no rows to do so.
class ChangeDetector {
 public:
  virtual ~ChangeDetector() = default;

  /// For people: what it looks at.
  virtual std::string Method() const = 0;
  /// Bytes of table that it gets through in a second, roughly.
  virtual double Speed() const = 0;

  /// False if a bucket's checksum is just its count, and `Hash` is 0.
  virtual bool HashesRows() const { return true; }
  /// The row's part in its bucket's checksum. Any thread may call it.
  virtual std::uint64_t Hash(Row row) const = 0;

  /// Names the state that `session` sees, to be kept with the checksums. With a stamp appended, it names that
  /// state and those writes.
  virtual std::string Mark(Session& /*session*/, const TableName& /*table*/) const { return {}; }
  /// Can checksums that were kept with the mark `then` still be used?
  virtual bool Follows(const std::string& /*then*/, const std::string& /*now*/) const { return true; }

  /// A guess at the rows that were written between two marks, for the progress alone.
  virtual std::uint64_t GuessWrites(const std::string& /*then*/, const std::string& /*now*/) const { return 0; }

  /// The buckets whose rows that meet `part` may differ from `checksums`, which was kept with the mark `then`.
  virtual BucketSet Changed(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                            const std::string& then, const std::string& now) const = 0;
  /// A condition that leads through an index to at least the rows in these buckets; empty if it takes a scan.
  virtual std::string Shortcut(SessionPool& /*pool*/, const BucketSet& /*buckets*/) const { return {}; }
};

struct Listing {
  struct Entry {
    TableName name;
    bool ordinary = true;    ///< Patterns match it: it is no view, partition or part of an extension.
    std::string unreadable;  ///< Why no user can read it on this server. Patterns then skip it, with a notice.
  };

  std::string identity;           ///< Equal for two URLs that reach the same tables.
  std::vector<std::string> path;  ///< The schemas in which a bare name is looked up; tables are made in the first.
  std::vector<Entry> tables;
  /// The schemas that may have tables or columns which the server hides from this user. A pattern fails on them.
  std::map<std::string, Obstacle> incomplete;
};

/// What a run may do with one table.
struct TableUse {
  const Scope* scope = nullptr;
  bool create = false;  ///< `scope->table` is a definition.
  bool add_columns = false;
  bool insert = false;
  bool update = false;
  bool remove = false;
  bool watch_cascades = false;  ///< It must be able to tell where an update or a delete cascades to.
};

/// How a new table is best filled.
struct LoadStyle {
  std::size_t loaders = 1;                           ///< Sessions at once.
  std::int64_t most_bytes = std::int64_t{8} << 30U;  ///< For one of them between commits.
  double round_share = 1.0 / 8;                      ///< Of the table, between commits. A kill loses that much at most.
};

/// One side of a run. `Connect` and the const methods are for any thread, the others for one at a time.
class Database {
 public:
  virtual ~Database() = default;

  /// Complete once `List` has returned.
  virtual const Dialect& dialect() const = 0;
  virtual std::unique_ptr<Session> Connect(const std::stop_token& stop) = 0;
  /// Gets ready for `List`, while the first session connects. It leaves any failure for that to report.
  virtual void Prepare() {}
  /// False if a run gains nothing from a second session, or cannot have one.
  virtual bool IsParallel() const = 0;

  virtual LoadStyle StyleOfLoad(std::size_t threads) const { return {.loaders = threads}; }

  /// `schemas` are those that the contract may be naming.
  virtual Listing List(Session& session, const std::vector<std::string>& schemas) = 0;
  /// In the order given. A table that is gone has no columns.
  virtual std::vector<Table> Describe(Session& session, const std::vector<TableName>& tables) = 0;

  /// The GRANT statements for what the user lacks to read each scope, and to write it as its use says.
  virtual std::vector<std::string> MissingGrants(Session& /*session*/, const std::vector<TableUse>& /*uses*/) {
    return {};
  }

  /// Where a table is loaded until it is complete.
  virtual TableName WorkName(const TableName& table) const;

  /// Null, with a reason in `why_not`, if changes to the scope can be found only by reading it.
  /// The arguments must outlive the detector.
  virtual std::unique_ptr<ChangeDetector> DetectChanges(const Scope& scope, const KeyHashing& hashing,
                                                        std::string& why_not) const = 0;
};

inline constexpr std::string_view kWorkPrefix = "dbsync_work_";

struct Access {
  bool is_dest = false;
  bool write = false;
  std::optional<std::chrono::seconds> write_timeout;
  std::stop_token stop;  ///< For the catalog.
};

/// Does not connect yet.
std::unique_ptr<Database> OpenDatabase(const Endpoint& endpoint, const Access& access);

}  // namespace dbsync
