#pragma once

#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/driver.h"
#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/inserter.h"

namespace dbsync::mysql {

/// Undoing a load takes longer than the load, so a loader commits after about so many bytes.
inline constexpr std::int64_t kPortionBytes = std::int64_t{16} << 20U;

/// Reading is in session.cpp, making tables in session_create.cpp, and changing rows in session_apply.cpp.
class MysqlSession final : public Session {
 public:
  MysqlSession(const Endpoint& endpoint, const Access& access, const Database& database, const std::stop_token& stop);
  ~MysqlSession() override;

  std::unique_ptr<RowReader> Read(const std::string& sql, const std::vector<Column>& columns) override;
  std::vector<Column> Describe(const std::string& sql) override;
  void BeginSnapshot(const std::vector<TableName>& tables, const std::vector<std::string>& queries) override;
  bool ShareSnapshot(const std::vector<Session*>& others, const std::vector<TableName>& tables) override;
  void EndSnapshot() override;
  Cuts Cut(const Scope& scope, const std::vector<double>& shares) override;
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override;
  void Lock(const std::vector<TableName>& tables, const std::string& part) override;

  void Create(const Table& table, bool shared, const Notify& notify) override;
  std::string Load(const Scope& scope, RowReader& rows) override;
  void KeepLoaded() override;
  void AwaitWriters(const TableName& work) override;
  void Complete(const Table& table, const Notify& notify) override;
  void Discard(const TableName& work) override;

  std::string BeginWrite(const std::vector<TableName>& tables) override;
  void AddColumn(const TableName& table, const Column& column) override;
  void Apply(std::span<const Change> changes, bool circular) override;
  bool SurvivesErrors() const override { return true; }
  void Rollback() override;
  void Commit(const std::vector<const Table*>& created, const Notify& notify) override;

  Connection& connection() { return connection_; }
  /// The server, its start and the place in its log that the snapshot is proved to be at; else empty.
  const std::string& log_position() const { return log_position_; }

 private:
  /// A query that keeps others from altering the tables until the transaction ends.
  std::string PinQuery(const std::vector<TableName>& tables) const;
  std::string Definition(const Column& column);
  std::string BytewiseCollation() const;
  void Publish(const std::vector<const Table*>& created, const Notify& notify);

  void ApplyOne(const Change& change);
  std::uint64_t ChangeByKey(const Change& change, const std::vector<Column>& staged, bool stage_is_indexed);
  std::uint64_t DeleteCopies(const Scope& scope, const std::vector<Column>& staged);
  void ApplyUnchecked(std::span<const Change> changes);

  const Endpoint& endpoint_;
  const Access& access_;
  const Database& database_;
  const Dialect& dialect_;
  std::stop_token stop_;
  Connection connection_;
  Inserter inserter_{connection_, dialect_};
  std::string log_position_;
  bool shares_tables_ = false;  ///< Other parts of the run may be writing to them.
  std::vector<TableName> written_;
  std::vector<std::string> undo_;  ///< Drops the columns that were added, since a rollback does not.
};

inline Connection& ConnectionOf(Session& session) { return dynamic_cast<MysqlSession&>(session).connection(); }

}  // namespace dbsync::mysql
