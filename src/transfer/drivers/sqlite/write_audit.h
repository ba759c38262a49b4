#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "transfer/drivers/sqlite/connection.h"
#include "transfer/ports/database.h"

namespace dbsync::sqlite {

/// Finds what triggers and cascades write while it lives. SQLite's count of all changes tells whether they wrote at
/// all, and its authorizer, which hears of each table as a statement is compiled, where they may have.
class WriteAudit {
 public:
  explicit WriteAudit(Connection& connection);
  WriteAudit(const WriteAudit&) = delete;
  WriteAudit& operator=(const WriteAudit&) = delete;
  ~WriteAudit();

  /// Follows the statements that made the change.
  void Expect(const Change& change);

  SideEffects Finish() const { return effects_; }

 private:
  Connection& connection_;
  std::int64_t changes_;
  std::map<std::string, bool> named_;  ///< The tables that statements have named since, and whether a trigger did.
  SideEffects effects_{.counts_cascades = true};
};

}  // namespace dbsync::sqlite
