#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/buffer.h"

namespace dbsync::inline model {

/// A view of a finite decimal's digits.
struct Decimal {
  bool negative = false;   ///< Never for zero.
  std::string_view whole;  ///< Empty below 1.
  std::string_view fraction;

  /// Accepts only the canonical form: no exponent, plus sign, space or needless leading zero.
  static std::optional<Decimal> Parse(std::string_view text);

  /// Without the fraction's trailing zeros.
  Decimal Trimmed() const;

  /// `scale` is at least the fraction's length; zeros fill the rest.
  void AppendTo(std::size_t scale, Buffer& out) const;

  bool operator==(const Decimal&) const = default;
};

void AppendInteger(std::int64_t value, Buffer& out);

/// The nearest float, of 32 bits if `single`, to the number that is all of `text`.
std::optional<double> ParseFloat(std::string_view text, bool single);

/// The shortest digits that read back as `value`, with no exponent; or NaN, Infinity or -Infinity.
void AppendPlainFloat(double value, bool single, Buffer& out);

/// Rewrites a number that may have an exponent without it. False if the exponent is absurd.
bool AppendWithoutExponent(std::string_view number, Buffer& out);

}  // namespace dbsync::inline model
