#pragma once

#include <optional>
#include <string>

#include "transfer/model/buckets.h"
#include "transfer/ports/session.h"

namespace dbsync::inline ports {

class SessionPool;

/// Finds the buckets of one scope in which rows have changed, and moves no rows to do so. A mark names a state of the
/// server, in words that only the detector reads. The defaults are for one that goes by the rows alone.
class ChangeDetector {
 public:
  struct Traits {
    std::string method;           ///< For people: what it looks at.
    double bytes_per_second = 0;  ///< Of the table, roughly.
    bool hashes_rows = true;      ///< Else a bucket's checksum is just its count, and `Hash` is 0.
  };

  virtual ~ChangeDetector() = default;

  virtual Traits traits() const = 0;

  /// The row's part in its bucket's checksum. Any thread may call it.
  virtual std::uint64_t Hash(Row row) const = 0;

  /// The mark of the state that `session` sees.
  virtual std::string Mark(Session& /*session*/, const TableName& /*table*/) const { return {}; }

  /// The mark of that state together with dbsync's own writes.
  virtual std::string WithWrites(const std::string& mark, const TransactionIds& /*own*/) const { return mark; }

  /// A guess at the rows that were written between two marks; nullopt if checksums from `then` are of no use `now`.
  virtual std::optional<std::uint64_t> WritesBetween(const std::string& /*then*/, const std::string& /*now*/) const {
    return 0;
  }

  /// The buckets whose rows that meet `part` may differ from `checksums`, which were kept with the mark `then`.
  virtual BucketSet Changed(SessionPool& pool, const std::string& part, const BucketChecksums& checksums,
                            const std::string& then, const std::string& now) const = 0;

  /// A condition that leads through an index to at least the rows in these buckets; empty if it takes a scan.
  virtual std::string Shortcut(SessionPool& /*pool*/, const BucketSet& /*buckets*/) const { return {}; }
};

}  // namespace dbsync::inline ports
