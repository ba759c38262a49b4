#include "transfer/model/buckets.h"

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "core/digest.h"
#include "transfer/model/calendar.h"
#include "transfer/model/text.h"

namespace dbsync::inline model {

TextHash PortableTextHash() {
  return {"sha256", [](std::string_view bytes) { return static_cast<std::uint32_t>(Sha256Prefix(bytes) >> 36U); }};
}

TextHash FastTextHash() {
  return {"xxh3", [](std::string_view bytes) { return static_cast<std::uint32_t>(FastHash(bytes) >> 33U); }};
}

std::uint32_t KeyHasher::Add(std::uint32_t slot, const KeyHashing::Term& term, Value value) {
  static const Type integer{.kind = Kind::kInteger};
  static const Type moment{.kind = Kind::kTimestamp, .min = kMinusInfinity + 1, .max = kInfinity - 1};
  using Form = KeyHashing::Term::Form;
  std::int64_t number = 0;
  if (value.kind == Kind::kNull) {
    number = 0;
  } else if (term.form == Form::kInteger) {
    number = value.kind == Kind::kInteger || caster_.Fit(value, integer) ? value.integer : 0;
  } else if (term.form == Form::kSeconds) {
    number = caster_.Fit(value, moment) ? FloorDivide(value.integer, kMicrosPerSecond) : 0;
  } else if (term.form == Form::kBytes || value.kind == Kind::kText) {
    number = hashing_.hash.compute(value.bytes);
  } else {
    text_.Clear();
    AppendText(value, text_);
    number = hashing_.hash.compute(text_.view());
  }
  const std::int64_t part = std::abs(number / term.divisor % KeyHashing::kSlots);
  return static_cast<std::uint32_t>((slot * KeyHashing::kFactor + part) % KeyHashing::kSlots);
}

std::uint32_t KeyHasher::Of(Row row, const Scope& scope, const Codec& codec) {
  std::uint32_t slot = 0;
  for (const KeyHashing::Term& term : hashing_.terms) {
    const Cell cell = row.At(term.column);
    scratch_.Clear();
    slot = Add(slot, term, cell ? codec.decode(*cell, scope.columns[term.column].type, scratch_) : Value());
  }
  return slot;
}

void BucketChecksums::Add(std::uint32_t slot, std::int64_t rows, std::uint64_t hash) {
  const std::uint32_t bucket = slot % static_cast<std::uint32_t>(size());
  std::atomic_ref(rows_[bucket]).fetch_add(static_cast<std::uint32_t>(rows), std::memory_order_relaxed);
  if (hashed()) std::atomic_ref(hashes_[bucket]).fetch_add(hash, std::memory_order_relaxed);
}

void BucketChecksums::Set(std::size_t bucket, Checksum checksum) {
  rows_[bucket] = static_cast<std::uint32_t>(checksum.rows);
  if (hashed()) hashes_[bucket] = checksum.hash;
}

void BucketChecksums::Fold(std::size_t buckets) {
  const auto fold = [&](auto& numbers) {
    for (std::size_t i = buckets; i < numbers.size(); ++i) numbers[i % buckets] += numbers[i];
    numbers.resize(std::min(buckets, numbers.size()));
  };
  fold(rows_);
  fold(hashes_);
}

Checksum BucketChecksums::Total() const {
  return {std::accumulate(rows_.begin(), rows_.end(), std::uint64_t{0}),
          std::accumulate(hashes_.begin(), hashes_.end(), std::uint64_t{0})};
}

void BucketChecksums::MarkDifferences(const BucketChecksums& other, BucketSet& changed) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if ((*this)[i] != other[i]) changed[i] = true;
  }
}

}  // namespace dbsync::inline model
