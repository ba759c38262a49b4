#pragma once

#include <cstddef>
#include <mutex>
#include <stop_token>
#include <vector>

#include "transfer/model/row.h"
#include "transfer/model/spool.h"

namespace dbsync::capture {

/// Hears how the rows of two sides pair up. Rows last for the call.
class MatchListener {
 public:
  virtual ~MatchListener() = default;

  virtual void OnlyInSource(Row row) = 0;
  virtual void OnlyInDest(Row row) = 0;
  /// The keys are equal, and the other bytes are not.
  virtual void Differ(Row dest, Row source) = 0;
  /// A key occurs twice on one side. It must throw.
  virtual void Repeated(Row row, bool in_source) = 0;
};

struct MatchRules {
  std::size_t key_size = 0;       ///< 0: rows are a multiset.
  bool source_is_unique = false;  ///< Its keys need not be remembered to find repeats.
  std::size_t memory_bytes = std::size_t{12} << 20U;
  std::stop_token stop;
};

/// Rows shared out by a hash of their key, so that equal keys of two sides meet in equally numbered parts.
/// Any thread may add.
class Parts {
 public:
  /// Parts that are split again need another `round`.
  Parts(SpillSpace& space, std::size_t count, std::size_t key_size, std::uint64_t round = 0);

  void Add(const RowBatch& batch);
  const Spool& operator[](std::size_t index) const { return spools_[index]; }
  std::size_t size() const { return spools_.size(); }

  /// How many parts make rows of this size small enough to be matched at once.
  static std::size_t CountFor(std::uint64_t bytes);

 private:
  std::size_t key_size_;
  std::uint64_t round_;
  std::mutex mutex_;
  std::vector<Spool> spools_;  // Guarded by mutex_ while rows are added.
};

/// Joins the two sides' rows by their keys' bytes, in any order. What exceeds the memory is split up on disk.
void Match(const Spool& source, const Spool& dest, const MatchRules& rules, MatchListener& listener);

/// How many of `rows` are left when each of `others` takes away one that equals it.
std::uint64_t CountUnmatched(const Spool& rows, const Spool& others, const std::stop_token& stop);

}  // namespace dbsync::capture
