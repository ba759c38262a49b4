#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/ports/writers.h"

namespace dbsync::drivers::postgres {

/// Compares the server's counts of a transaction's writes with the changes that it was given.
class WriteAudit {
 public:
  /// The query for the counts.
  static std::string Query();

  WriteAudit() = default;
  /// `before` is from the start of the transaction, as the counts may include those of the session's earlier ones.
  explicit WriteAudit(const TextRows& before);

  void Expect(const Change& change);
  SideEffects Compare(const TextRows& after) const;

 private:
  /// An update counts as both, so that it equals the delete and insert that move a row to another partition.
  struct Versions {
    std::int64_t made = 0;
    std::int64_t ended = 0;

    bool operator==(const Versions&) const = default;
  };
  struct Start {
    Versions versions;
    std::string file;
  };
  struct Target {
    Versions versions;
    bool only = false;
  };

  std::map<std::string, Start> before_;  ///< By OID.
  std::map<TableName, Target> expected_;
};

}  // namespace dbsync::drivers::postgres
