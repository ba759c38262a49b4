#pragma once

#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>

#include "transfer/drivers/postgres/connection.h"

namespace dbsync::drivers::postgres {

/// Lists the tables, and remembers what the user may do with them. After `List`, any thread may ask.
class Lister {
 public:
  struct Facts {
    bool readable = false;  ///< At least one of its columns.
    bool whole = true;      ///< Its system columns too, which grants on single columns leave out.
    bool lockable = false;  ///< LOCK TABLE takes it.
    bool is_parent = false;
  };

  Lister(const Endpoint& endpoint, std::stop_token stop);

  /// Connects through libpqxx, if it can.
  void Connect();
  Listing List(Connection& connection);

  Facts FactsOf(const TableName& table) const { return tables_.contains(table) ? tables_.at(table) : Facts(); }
  bool IsPooled() const { return is_pooled_; }
  bool HasSeen(const std::string& schema) const { return schemas_.contains(schema); }
  /// Would a publication include a new table of this schema?
  bool IsPublished(const std::string& schema) const { return all_published_ || published_.contains(schema); }

 private:
  struct Link;

  TextRows FetchTables(Connection& connection);

  const Endpoint& endpoint_;
  std::stop_token stop_;
  std::shared_ptr<Link> link_;
  std::map<TableName, Facts> tables_;
  std::set<std::string> schemas_;
  std::set<std::string> published_;
  bool all_published_ = false;
  bool is_pooled_ = false;
};

}  // namespace dbsync::drivers::postgres
