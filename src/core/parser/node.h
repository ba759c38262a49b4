#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace dbsync::parser {

/// A YAML or JSON value. A scalar stays text until its key gives it a type, so `no` and `010` can be names.
///
/// Each accessor throws a contract error with file, line and key if the value is of another kind.
struct Node {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;  ///< As written. The items of a list have the list's.
  std::string text;
  bool quoted = false;
  std::vector<Node> children;  ///< A list's items or a map's entries, in order.
  std::string_view file;
  int line = 1;

  bool IsNull() const { return kind == Kind::kNull; }

  std::string Text() const;
  std::string Name() const;                ///< Text that is not empty.
  std::vector<std::string> Names() const;  ///< A list of names, or one alone.
  std::string Sql() const;                 ///< Text that can be put inside a larger statement.
  bool Flag() const;
  std::int64_t Integer(std::int64_t lowest, std::int64_t highest = std::numeric_limits<int>::max()) const;
  std::chrono::milliseconds Duration() const;
  std::size_t Choice(std::initializer_list<std::string_view> words) const;  ///< The position of the text in `words`.
  const std::vector<Node>& Entries() const;                                 ///< Of a map.
  std::vector<const Node*> Items() const;                                   ///< Of a list; anything else is one item.

  /// "file:line".
  std::string Place() const;

  [[noreturn]] void Fail(std::string_view cause, std::string advice = {}) const;

  /// Returns `action()`, and gives an error from it this node's place.
  template <typename Action>
  auto WithPlace(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      Fail(error.cause(), error.advice());
    }
  }
};

/// False for a key that may be the tail of a password, which a comma or a colon cut off from its URL.
bool IsSafeToShow(std::string_view key);

}  // namespace dbsync::parser
