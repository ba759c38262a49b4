#pragma once

#include <string>
#include <string_view>
#include <vector>

// Tokenises the SQL that a server prints, for what its catalog does not tell.

namespace dbsync::inline model {

/// Whether a backslash in a string escapes the next character.
enum class Backslash { kPlain, kEscapes };

/// Views of words, quoted strings and names, signs, and whole groups in parentheses. Comments are left out.
using Tokens = std::vector<std::string_view>;

/// The columns and constraints of a CREATE TABLE statement. None is empty.
std::vector<Tokens> SplitCreateTable(std::string_view sql, Backslash backslash);

/// The name that a token stands for, quoted or not.
std::string NameOf(std::string_view token);

/// True if `name` stands in `sql` as a word or a quoted name, in any letter case.
bool RefersTo(std::string_view sql, std::string_view name);

struct Check {
  std::string name;       ///< Its own, else its column's, else empty.
  std::string condition;  ///< Without the parentheses around it.
};

std::vector<Check> FindChecks(const std::vector<Tokens>& parts);

}  // namespace dbsync::inline model
