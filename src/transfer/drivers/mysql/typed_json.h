#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// MySQL's JSON can hold dates, times and bytes, which it prints as strings. With the wire `kTypedJson`, the cell of
// such a document is its text, a tab, and the `json_type` of all that is printed as a string, in the text's order.

namespace dbsync::drivers::mysql {

/// SQL for the cell of `sql`. It assigns a variable, so the server uses no index to join by it.
std::string TypedJsonCell(const std::string& sql);
/// SQL for what follows the text in that cell. It parses every document, and so takes longer.
std::string ScalarTypes(const std::string& sql);
/// The condition that the document `sql` has typed scalars, which its text would lose.
std::string HasTypedScalars(const std::string& sql);

inline std::string_view JsonText(std::string_view cell) { return cell.substr(0, cell.find('\t')); }

/// How a MySQL server's JSON departs from what it is given.
struct JsonFlaws {
  bool misreads_doubles = false;  ///< Its parser may miss the nearest double.
  bool shortens_times = false;    ///< It changes a TIME of 32 hours or more.
};

struct JsonExpression {
  std::string sql;         ///< Empty if the server makes the same document of the cell's text.
  std::size_t tables = 0;  ///< The server holds so many temporary tables for it until the statement ends.
};

/// What to insert for a cell; nullopt if the server cannot make one of its scalars.
std::optional<JsonExpression> RebuildJson(std::string_view cell, JsonFlaws flaws);

}  // namespace dbsync::drivers::mysql
