#include "transfer/model/sql_text.h"

#include <algorithm>

#include "core/strings.h"
#include "core/text.h"

namespace dbsync::inline model {
namespace {

constexpr std::string_view kQuotes = "'\"`[";

bool IsInWord(char letter) { return static_cast<unsigned char>(letter) > 0x7F || text::IsWord({&letter, 1}, "_$"); }

std::size_t LengthThrough(std::string_view sql, std::string_view end) {
  const std::size_t at = sql.find(end, 1);
  return at == std::string_view::npos ? sql.size() : at + end.size();
}

std::size_t QuotedLength(std::string_view sql, Backslash backslash) {
  const char quote = sql.front();
  if (quote == '[') return LengthThrough(sql, "]");
  for (std::size_t at = 1; at < sql.size(); ++at) {
    const bool doubled = sql[at] == quote && sql.substr(at + 1).starts_with(quote);
    if (doubled || (sql[at] == '\\' && quote == '\'' && backslash == Backslash::kEscapes)) {
      ++at;
    } else if (sql[at] == quote) {
      return at + 1;
    }
  }
  return sql.size();
}

/// Of the word, quotation, comment or sign that starts `sql`.
std::size_t PieceLength(std::string_view sql, Backslash backslash) {
  if (sql.starts_with("--")) return LengthThrough(sql, "\n");
  if (sql.starts_with("/*")) return 1 + LengthThrough(sql.substr(1), "*/");
  if (Contains(kQuotes, sql.front())) return QuotedLength(sql, backslash);
  return std::max<std::size_t>(
      1, static_cast<std::size_t>(std::find_if_not(sql.begin(), sql.end(), IsInWord) - sql.begin()));
}

Tokens Tokenize(std::string_view sql, Backslash backslash) {
  Tokens tokens;
  while (!sql.empty()) {
    std::size_t length = 0;
    for (int depth = 0; length < sql.size() && (length == 0 || depth > 0);) {
      depth += sql[length] == '(' ? 1 : sql[length] == ')' ? -1 : 0;
      length += PieceLength(sql.substr(length), backslash);
    }
    const std::string_view token = sql.substr(0, length);
    if (!text::Trim(token).empty() && !token.starts_with("--") && !token.starts_with("/*")) tokens.push_back(token);
    sql.remove_prefix(length);
  }
  return tokens;
}

bool IsGroup(std::string_view token) { return token.size() >= 2 && token.front() == '('; }
std::string_view Inside(std::string_view token) { return token.substr(1, token.size() - 2); }

}  // namespace

std::vector<Tokens> SplitCreateTable(std::string_view sql, Backslash backslash) {
  const Tokens statement = Tokenize(sql, backslash);
  const auto body = std::ranges::find_if(statement, IsGroup);
  if (body == statement.end()) return {};
  std::vector<Tokens> parts(1);
  for (const std::string_view token : Tokenize(Inside(*body), backslash)) {
    if (token == ",") {
      parts.emplace_back();
    } else {
      parts.back().push_back(token);
    }
  }
  std::erase(parts, Tokens());
  return parts;
}

std::string NameOf(std::string_view token) {
  if (token.size() < 2 || !Contains(kQuotes, token.front())) return std::string(token);
  return text::ReplaceAll(Inside(token), std::string(2, token.back()), token.substr(token.size() - 1));
}

bool RefersTo(std::string_view sql, std::string_view name) {
  const std::string wanted = Lower(name);
  for (std::size_t length = 0; !sql.empty(); sql.remove_prefix(length)) {
    length = sql.front() == '[' ? 1 : PieceLength(sql, Backslash::kPlain);  // A bracket may also start an array.
    if (sql.front() != '\'' && Lower(NameOf(sql.substr(0, length))) == wanted) return true;
    if (sql.front() == '[' && Lower(sql.substr(1, wanted.size() + 1)) == wanted + "]") return true;
  }
  return false;
}

std::vector<Check> FindChecks(const std::vector<Tokens>& parts) {
  std::vector<Check> checks;
  for (const Tokens& part : parts) {
    for (std::size_t i = 0; i + 1 < part.size(); ++i) {
      if (Lower(part[i]) != "check" || !IsGroup(part[i + 1])) continue;
      const bool is_named = i >= 2 && Lower(part[i - 2]) == "constraint";
      checks.push_back({i == 0 ? "" : NameOf(part[is_named ? i - 1 : 0]), std::string(Inside(part[i + 1]))});
    }
  }
  return checks;
}

}  // namespace dbsync::inline model
