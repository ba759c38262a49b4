#include "transfer/drivers/postgres/row_local.h"

#include <cctype>

#include "core/strings.h"

namespace dbsync::drivers::postgres {
namespace {

constexpr std::string_view kPureWords =
    " abs and as between bigint bool boolean btrim case cast ceil char char_length coalesce concat concat_ws date "
    "decimal distinct"
    " double else end false float8 floor for from greatest ilike in initcap int int2 int4 int8 integer is least left "
    "length like lower"
    " lpad ltrim md5 mod not null nullif numeric or position precision real regexp_replace repeat replace reverse "
    "right round rpad"
    " rtrim sign smallint split_part strpos substr substring text then timestamp timestamptz translate trim true trunc "
    "upper uuid"
    " varchar when ";

/// Words that the server reads as values although a column may have the same name.
bool IsSpecialWord(const std::string& word) {
  return word.starts_with("current_") || word.starts_with("localtime") || word.ends_with("user") || word == "select" ||
         word == "table";
}

bool IsWordByte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || static_cast<unsigned char>(byte) >= 0x80;
}

bool NamesAMoment(std::string_view text) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"now", "today", "tomorrow", "yesterday"},
                             [&](std::string_view word) { return HasSubstring(Lower(text), word); });
}

}  // namespace

bool IsRowLocal(std::string_view sql, const Scope& scope) {
  if (HasSubstring(sql, "--") || HasSubstring(sql, "/*") || sql.find_first_of("$\\;@") != std::string_view::npos)
    return false;
  const auto is_own = [&](std::string_view name, std::string_view rest) {
    const std::size_t next = rest.find_first_not_of(" \t\r\n");
    const char after = next == std::string_view::npos ? ' ' : rest[next];
    return after == '.' ? name == scope.alias : after != '(' && scope.table.Find(name) != nullptr;
  };
  while (!sql.empty()) {
    std::size_t size = 1;
    if (sql[0] == '\'' || sql[0] == '"') {
      const std::size_t close = sql.find(sql[0], 1);
      if (close == std::string_view::npos) return false;
      size = close + 1;
      const std::string_view inside = sql.substr(1, close - 1);
      if (sql[0] == '\'' ? NamesAMoment(inside) : !is_own(inside, sql.substr(size))) return false;
    } else if (IsWordByte(sql[0])) {
      while (size < sql.size() && IsWordByte(sql[size])) ++size;
      const std::string word = Lower(sql.substr(0, size));
      const bool known =
          word.find_first_not_of("0123456789") == std::string::npos || HasSubstring(kPureWords, " " + word + " ");
      if (!known && (IsSpecialWord(word) || !is_own(word, sql.substr(size)))) return false;
    }
    sql.remove_prefix(size);
  }
  return true;
}

}  // namespace dbsync::drivers::postgres
