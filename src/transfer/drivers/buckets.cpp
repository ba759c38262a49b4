#include "transfer/drivers/buckets.h"

#include <atomic>
#include <cstdlib>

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
  Fingerprint& bucket = buckets_[slot % static_cast<std::uint32_t>(buckets_.size())];
  std::atomic_ref(bucket.rows).fetch_add(static_cast<std::uint64_t>(rows), std::memory_order_relaxed);
  if (hash != 0) std::atomic_ref(bucket.hash).fetch_add(hash, std::memory_order_relaxed);
}

void Tally::Fold(std::size_t buckets) {
  for (std::size_t i = buckets; i < buckets_.size(); ++i) {
    buckets_[i % buckets].rows += buckets_[i].rows;
    buckets_[i % buckets].hash += buckets_[i].hash;
  }
  buckets_.resize(buckets);
}

std::uint64_t Tally::Rows() const {
  std::uint64_t rows = 0;
  for (const Fingerprint& bucket : buckets_) rows += bucket.rows;
  return rows;
}

void Tally::MarkDifferences(const Tally& other, BucketSet& changed) const {
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    if (buckets_[i] != other[i]) changed[i] = true;
  }
}

}  // namespace dbsync
