#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "transfer/drivers/postgres/connection.h"
#include "transfer/model/schema.h"
#include "transfer/ports/session.h"

// What a snapshot does not hide or does not show.

namespace dbsync::drivers::postgres {

/// The tables and views that the queries read, as far as the server knows without running them.
std::vector<TableName> FindRelations(Connection& connection, const std::vector<std::string>& queries);

/// Throws a transient error if a relation that the transaction has used is not the one that its snapshot knows.
/// The server finds a table's name, file and partitions by the newest catalog, and only its rows by the snapshot.
void CheckRelations(const TextQuery& query);

/// `Catalog::Identify`. A schema can be renamed however its tables are locked.
std::string IdentifyTables(const TextQuery& query, const std::vector<TableName>& tables);

/// The transactions that were open when a snapshot was taken, including those that had yet to write.
class OpenTransactions final : public OpenWriters {
 public:
  /// To be run just before the snapshot, and again as its first query.
  static std::string Query();

  OpenTransactions() = default;
  OpenTransactions(TextQuery query, const TextRow& before, const TextRow& after);

  /// The same, for another session that shares the snapshot.
  OpenTransactions On(TextQuery query) const;

  bool AreAllVisible() override;
  std::string Encode() override;
  bool HaveEnded(const std::string& writers, const Scope& scope, const Column& cursor,
                 const std::string& window) override;

 private:
  TextQuery query_;
  std::int64_t oldest_ = 0;  ///< Transaction ids.
  std::int64_t next_ = 0;
  std::set<std::string> virtual_ids_;
};

}  // namespace dbsync::drivers::postgres
