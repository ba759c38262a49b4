#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"
#include "transfer/model/value.h"

namespace dbsync::inline model {

/// A hash of text that dbsync and both servers can compute.
struct TextHash {
  std::string_view name;
  std::uint32_t (*compute)(std::string_view);  ///< Gives 31 bits.
};

/// Slower than an engine's own hash, but every server has it.
TextHash PortableTextHash();
/// For when no server has to compute it.
TextHash FastTextHash();

/// Gives each row a slot by its key's value alone, alike in dbsync and in SQL on both sides, whatever their
/// collations. Each term is a number below kSlots, NULL counting as 0; from the first term to the last,
/// slot = (slot * kFactor + term) % kSlots.
struct KeyHashing {
  static constexpr std::int64_t kSlots = 1'000'003;  // A prime, so that keys with a stride spread too.
  static constexpr std::int64_t kFactor = 8191;

  struct Term {
    enum class Form {
      kInteger,  ///< abs(value / divisor % kSlots), dividing toward zero; 0 past 64 bits.
      kSeconds,  ///< The same, of the whole seconds since 2000; 0 for an infinite or impossible date.
      kText,     ///< hash(its UTF-8) % kSlots.
      kBytes,    ///< The same of its bytes, or of a uuid's 16.
    };
    std::size_t column = 0;  ///< In `Scope::columns`.
    Form form = Form::kInteger;
    std::int64_t divisor = 1;  ///< Keeps neighbouring keys in one slot, so that a run of new rows touches few.
  };

  std::vector<Term> terms;  ///< In the order of their columns. Empty if no column suits.
  TextHash hash = PortableTextHash();
};

/// Computes slots in dbsync. Use from one thread at a time.
class KeyHasher {
 public:
  explicit KeyHasher(const KeyHashing& hashing) : hashing_(hashing) {}

  /// Folds one more term's value into `slot`.
  std::uint32_t Add(std::uint32_t slot, const KeyHashing::Term& term, Value value);
  std::uint32_t Of(Row row, const Scope& scope, const Codec& codec);

 private:
  const KeyHashing& hashing_;
  LosslessCast caster_;
  Buffer scratch_;
  Buffer text_;
};

/// Chooses buckets: a row is in bucket `slot % size()`.
using BucketSet = std::vector<bool>;

/// A count and a sum of 64-bit hashes, so that rows can be added and taken away in any order.
struct Checksum {
  std::uint64_t rows = 0;
  std::uint64_t hash = 0;

  bool operator==(const Checksum&) const = default;
};

/// One side's checksum for each bucket. Any thread may add to it.
class BucketChecksums {
 public:
  BucketChecksums() = default;
  /// Unless `hashed`, every hash is 0 and takes no room.
  BucketChecksums(std::size_t buckets, bool hashed) : rows_(buckets), hashes_(hashed ? buckets : 0) {}

  /// Adds `rows`, which may be negative, and `hash`. Both wrap around.
  void Add(std::uint32_t slot, std::int64_t rows, std::uint64_t hash);

  /// Merges the buckets into `buckets` of them, which must divide their number.
  void Fold(std::size_t buckets);

  bool operator==(const BucketChecksums&) const = default;
  /// Of all buckets together.
  Checksum Total() const;
  std::size_t size() const { return rows_.size(); }
  bool hashed() const { return !hashes_.empty(); }
  Checksum operator[](std::size_t bucket) const { return {rows_[bucket], hashed() ? hashes_[bucket] : 0}; }
  void Set(std::size_t bucket, Checksum checksum);

  /// Adds to `changed` the buckets in which `other`, of the same size, differs.
  void MarkDifferences(const BucketChecksums& other, BucketSet& changed) const;

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace dbsync::inline model
