#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/text.h"

namespace dbsync {

using text::Lower;

/// Joins what `spell` gives for each item.
template <typename Items, typename Spell>
std::string Join(const Items& items, std::string_view separator, const Spell& spell) {
  std::string text;
  std::string_view between;
  for (const auto& item : items) {
    text.append(between).append(spell(item));
    between = separator;
  }
  return text;
}

template <typename Items>
std::string Join(const Items& items, std::string_view separator) {
  return Join(items, separator, [](const auto& item) { return item; });
}

template <typename Items, typename Item>
bool Contains(const Items& items, const Item& item) {
  return std::ranges::find(items, item) != items.end();
}

inline bool HasSubstring(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Puts `text` between two `quote`s, and doubles those inside.
inline std::string Enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char letter : text) quoted.append(letter == quote ? 2 : 1, letter);
  return quoted + quote;
}

}  // namespace dbsync
