#pragma once

#include <set>
#include <string>
#include <vector>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/grants.h"
#include "transfer/ports/session.h"

// Locks, and what a snapshot does not show. The native driver and ODBC share most of it.

namespace dbsync::drivers::mysql {

/// A query that keeps others from altering the tables, and what the queries read, until the transaction ends.
std::string PinQuery(const Dialect& dialect, const std::vector<TableName>& tables,
                     const std::vector<std::string>& queries = {});

class RunningStatements final : public OpenWriters {
 public:
  /// `connect` opens another connection. The references must outlive it.
  RunningStatements(TextQuery query, const Dialect& dialect, const Grants& grants, std::function<TextQuery()> connect)
      : query_(std::move(query)), dialect_(dialect), grants_(grants), connect_(std::move(connect)) {}

  bool AreAllVisible() override;
  std::string Encode() override { return query_("select unix_timestamp()").at(0)[0]; }
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override;

 private:
  TextQuery query_;
  const Dialect& dialect_;
  const Grants& grants_;
  std::function<TextQuery()> connect_;
};

/// As `Catalog::Identify`.
std::string IdentifyTables(const TextQuery& query, const Grants& grants, Flavour flavour,
                           const std::vector<TableName>& tables);

/// `Session::Lock`, for tables by their quoted names.
void LockTables(Connection& connection, const std::set<std::string>& tables, const std::string& part);

}  // namespace dbsync::drivers::mysql
