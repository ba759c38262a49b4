#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/mysql/catalog.h"
#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/inserter.h"

namespace dbsync::mysql {

/// Undoing a load takes longer than the load, so a loader commits after about so many bytes.
inline constexpr std::int64_t kPortionBytes = std::int64_t{16} << 20U;

/// Reading is in session.cpp, making tables in session_create.cpp, and changing rows in session_apply.cpp, with
/// session_keyless.cpp for tables without a key and session_circular.cpp for cycles of foreign keys.
class MysqlSession final : public Session {
 public:
  MysqlSession(const Endpoint& endpoint, const Access& access, const Database& database, Catalog& catalog,
               const std::stop_token& stop);
  ~MysqlSession() override;

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::vector<Column> Describe(const std::string& sql) override;
  void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) override;
  bool IsTransactional(const std::string& query) override { return catalog_.IsTransactional(query); }
  bool ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) override;
  void EndSnapshot() override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  bool SeesOpenWriters() override;
  std::string OpenWriters() override;
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override;
  void Lock(const std::vector<TableName>& tables, const std::string& part) override;

  void Create(const Table& table, bool shared, const Notify& notify) override;
  std::string Load(const Scope& scope, RowReader& rows) override;
  void KeepLoaded() override;
  void AwaitWriters(const TableName& work) override;
  void Complete(const Table& table, const Notify& notify) override;
  void Discard(const TableName& work) override;

  std::string Identify(const std::vector<TableName>& tables) override;
  std::string BeginWrite(const std::vector<TableName>& tables) override;
  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  SideEffects FindSideEffects() override;
  bool SurvivesErrors() const override { return true; }
  void Rollback() override;
  void Commit(const std::vector<const Table*>& created, const Notify& notify) override;

  Connection& connection() { return connection_; }
  /// The server, its start and the place in its log that the snapshot is proved to be at; else empty.
  const std::string& log_position() const { return log_position_; }

 private:
  /// A table's rows, joined to the staged ones of the same key.
  struct Pairs {
    std::string join;
    std::string where;
    bool scans_table = false;
  };

  /// A query that keeps others from altering the tables, and what the queries read, until the transaction ends.
  std::string PinQuery(const std::vector<TableName>& tables, const std::vector<std::string>& queries = {}) const;
  std::string Definition(const Column& column);
  void CreateInSteps(const Table& table, const std::string& key, const Notify& notify);
  void Publish(const std::vector<const Table*>& created, const Notify& notify);

  void ApplyOne(const Change& change);
  std::uint64_t Insert(const Change& change, const std::string& table, const std::vector<Column>& columns,
                       Inserter::Loading loading);
  /// Puts the change's rows into the temporary table. Without a key, it returns no pairs.
  Pairs Stage(const Change& change);
  std::uint64_t Count(const Pairs& pairs);
  /// `values` has SQL by column.
  std::string UpdateOf(const Scope& scope, const Pairs& pairs, std::map<std::string, std::string> values) const;
  /// Can a foreign key refer to what the staged change deletes or alters?
  bool ReachesIndex(const Change& change, const Pairs& pairs);
  /// Returns what `write` does, which makes the change, and notes cascades that the plan cannot know of.
  std::uint64_t Watched(const Change& change, const Pairs& pairs, const std::function<std::uint64_t()>& write);
  std::uint64_t ChangeByKey(const Change& change, const Pairs& pairs);

  std::uint64_t DeleteCopies(const Scope& scope, const std::vector<Column>& staged);
  std::uint64_t DeleteAndPutBack(const Scope& whole, const std::string& twins);

  void ApplyCircular(std::span<const Change> changes);
  void ApplyUnchecked(const std::vector<Change>& changes);
  /// Turns the checks of foreign keys off for inserts alone.
  void ApplyChecked(std::span<const Change> changes);
  /// Lets the change's rows refer to none of the group's, where they can.
  void Detach(const Change& change, std::span<const Change> group);
  void DeleteInRounds(std::vector<Change> changes);

  const Endpoint& endpoint_;
  const Access& access_;
  const Database& database_;
  const Dialect& dialect_;
  Catalog& catalog_;
  std::stop_token stop_;
  Connection connection_;
  TextQuery query_ = std::bind_front(&Connection::Run, &connection_);
  Inserter inserter_{connection_, dialect_};
  std::string log_position_;
  std::vector<std::string> pinned_queries_;
  bool shares_tables_ = false;  ///< Other parts of the run may be writing to them.
  std::vector<TableName> written_;
  std::map<TableName, std::string> unseen_cascades_;
  std::vector<std::string> undo_;  ///< Drops the columns that were added, since a rollback does not.
};

inline Connection& ConnectionOf(Session& session) { return dynamic_cast<MysqlSession&>(session).connection(); }

}  // namespace dbsync::mysql
