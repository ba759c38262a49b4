#include "transfer/drivers/buckets.h"

#include <atomic>
#include <cstdlib>
#include <numeric>

#include "transfer/values/calendar.h"
#include "transfer/values/digest.h"
#include "transfer/values/text.h"

namespace dbsync {

TextHash PortableTextHash() {
  return {"sha256", [](std::string_view bytes) { return static_cast<std::uint32_t>(Sha256Prefix(bytes) >> 36U); }};
}

TextHash FastTextHash() {
  return {"xxh3", [](std::string_view bytes) { return static_cast<std::uint32_t>(FastHash(bytes) >> 33U); }};
}

std::uint32_t Slotter::Add(std::uint32_t slot, const Slotting::Term& term, Value value) {
  static const Type integer{.kind = Kind::kInteger};
  static const Type moment{.kind = Kind::kTimestamp, .min = kMinusInfinity + 1, .max = kInfinity - 1};
  using Form = Slotting::Term::Form;
  std::int64_t number = 0;
  if (value.kind == Kind::kNull) {
    number = 0;
  } else if (term.form == Form::kInteger) {
    number = value.kind == Kind::kInteger || fitter_.Fit(value, integer) ? value.integer : 0;
  } else if (term.form == Form::kSeconds) {
    number = fitter_.Fit(value, moment) ? FloorDivide(value.integer, kMicrosPerSecond) : 0;
  } else if (term.form == Form::kBytes || value.kind == Kind::kText) {
    number = slotting_.hash.compute(value.bytes);
  } else {
    text_.Clear();
    AppendText(value, text_);
    number = slotting_.hash.compute(text_.view());
  }
  const std::int64_t part = std::abs(number / term.divisor % Slotting::kSlots);
  return static_cast<std::uint32_t>((slot * Slotting::kFactor + part) % Slotting::kSlots);
}

std::uint32_t Slotter::Of(Row row, const Scope& scope, const Codec& codec) {
  std::uint32_t slot = 0;
  for (const Slotting::Term& term : slotting_.terms) {
    const Cell cell = row.At(term.column);
    scratch_.Clear();
    slot = Add(slot, term, cell ? codec.decode(*cell, scope.columns[term.column].type, scratch_) : Value());
  }
  return slot;
}

void Tally::Add(std::uint32_t slot, std::int64_t rows, std::uint64_t hash) {
  const std::uint32_t bucket = slot % static_cast<std::uint32_t>(size());
  std::atomic_ref(rows_[bucket]).fetch_add(static_cast<std::uint32_t>(rows), std::memory_order_relaxed);
  if (hashed()) std::atomic_ref(hashes_[bucket]).fetch_add(hash, std::memory_order_relaxed);
}

void Tally::Set(std::size_t bucket, Fingerprint fingerprint) {
  rows_[bucket] = static_cast<std::uint32_t>(fingerprint.rows);
  if (hashed()) hashes_[bucket] = fingerprint.hash;
}

void Tally::Fold(std::size_t buckets) {
  const auto fold = [&](auto& numbers) {
    for (std::size_t i = buckets; i < numbers.size(); ++i) numbers[i % buckets] += numbers[i];
    numbers.resize(std::min(buckets, numbers.size()));
  };
  fold(rows_);
  fold(hashes_);
}

Fingerprint Tally::Total() const {
  return {std::accumulate(rows_.begin(), rows_.end(), std::uint64_t{0}),
          std::accumulate(hashes_.begin(), hashes_.end(), std::uint64_t{0})};
}

void Tally::MarkDifferences(const Tally& other, BucketSet& changed) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if ((*this)[i] != other[i]) changed[i] = true;
  }
}

}  // namespace dbsync
