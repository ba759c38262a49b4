#include "core/parser/viant_criteria.h"

#include <fmt/format.h>

#include <vector>

#include "core/text.h"

namespace dbsync::parser {
namespace {

std::string Literal(const Node& value, Engine engine) {
  if (value.IsNull()) return "NULL";
  std::string written = value.Text();
  const std::string lower = text::Lower(written);
  if (!value.quoted && (text::ToNumber(written) || lower == "true" || lower == "false")) return written;
  // Whether MySQL takes a backslash as an escape depends on the session's sql_mode; hexadecimal does not.
  if (engine == Engine::kMysql && written.find('\\') != std::string::npos) {
    const std::vector<unsigned char> bytes(written.begin(), written.end());
    return fmt::format("_utf8mb4 X'{:02X}'", fmt::join(bytes, ""));
  }
  return "'" + text::ReplaceAll(written, "'", "''") + "'";
}

std::string Condition(const std::string& column, const Node& value, Engine engine) {
  if (value.IsNull()) return column + " IS NULL";
  if (value.kind == Node::Kind::kList) {
    std::vector<std::string> literals;
    for (const Node* item : value.Items()) literals.push_back(Literal(*item, engine));
    return literals.empty() ? "1 = 0" : fmt::format("{} IN ({})", column, fmt::join(literals, ", "));
  }
  const std::string lower = text::Lower(value.Text());
  const bool is_sql = lower.find_first_of("<>") != std::string::npos || lower.find(" null") != std::string::npos;
  return column + (is_sql ? " " + value.Sql() : " = " + Literal(value, engine));
}

}  // namespace

std::string CriteriaToSql(const Node& criteria, const std::map<std::string, std::string>& pseudo_columns,
                          Engine engine) {
  std::map<std::string, std::string> expressions;
  for (const auto& [name, expression] : pseudo_columns) expressions[text::Lower(name)] = "(" + expression + ")";
  constexpr std::size_t kLongest = std::size_t{8} << 20U;  // Each use of a pseudo column repeats its expression.
  std::vector<std::string> conditions;
  std::size_t length = 0;
  for (const Node& entry : criteria.Entries()) {
    const auto pseudo = expressions.find(text::Lower(entry.key));
    conditions.push_back("(" + Condition(pseudo == expressions.end() ? entry.key : pseudo->second, entry, engine) +
                         ")");
    length += conditions.back().size();
    if (length > kLongest) criteria.Fail(fmt::format("they expand to over {} MiB of SQL", kLongest >> 20U));
  }
  return fmt::to_string(fmt::join(conditions, " AND "));
}

}  // namespace dbsync::parser
