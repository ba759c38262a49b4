#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Small helpers for the ASCII syntax of URLs, contracts and SQL.
namespace dbsync::text {

bool IsUtf8(std::string_view bytes);

/// Lowers ASCII letters alone, whatever the locale, as SQL does with names.
std::string Lower(std::string_view text);

/// Without blanks and line ends at either end.
std::string_view Trim(std::string_view text);

/// Keeps empty parts, so there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

/// True if `text` is not empty and holds only ASCII letters, digits and characters of `also`.
bool IsWord(std::string_view text, std::string_view also = "_");

/// The decimal number of this type that is all of `text`.
template <typename Number>
std::optional<Number> Parse(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// The finite decimal number that is all of `text`.
std::optional<double> ToNumber(std::string_view text);

inline std::optional<std::int64_t> ToInteger(std::string_view text) { return Parse<std::int64_t>(text); }

/// The one of `words` that takes the fewest edits to reach from `word`, whatever their case. `words` is not empty.
std::string_view Nearest(std::string_view word, const std::vector<std::string_view>& words);

}  // namespace dbsync::text
