#include "transfer/drivers/mysql/statement_text.h"

#include "core/strings.h"

namespace dbsync::drivers::mysql {
namespace {

/// Words that may stand before a parenthesis and are no stored function.
constexpr std::string_view kBuiltIn =
    " abs and between binary case cast char coalesce concat concat_ws connection_id convert curdate current_date"
    " current_timestamp current_user date date_format datetime decimal else elseif greatest if ifnull in int isnull"
    " json_array json_object least left length lower not now nullif or replace right round substr substring sysdate "
    "then"
    " timestamp trim unix_timestamp upper user utc_timestamp uuid value values varchar when where ";
/// Words that bring in routines, views or further tables.
constexpr std::string_view kOpaque = " call execute join select table using ";
constexpr std::string_view kModifiers = " delayed high_priority ignore into low_priority ";

bool IsAmong(std::string_view token, std::string_view words) { return HasSubstring(words, " " + Lower(token) + " "); }
bool IsName(std::string_view token) {
  return token.starts_with('`') || text::IsWord(token.substr(0, 1), "_$") || (!token.empty() && (token[0] & 0x80) != 0);
}

class TargetFinder {
 public:
  explicit TargetFinder(std::string schema) : schema_(std::move(schema)) {}

  /// False if the group may write to a table that it does not name.
  bool Read(std::string_view group) {
    return std::ranges::all_of(SplitGroup(group), [&](const Tokens& tokens) { return ReadPart(tokens); });
  }

  std::vector<TableName> targets;

 private:
  bool ReadPart(const Tokens& tokens) {
    const auto word = [&](std::size_t at) { return at < tokens.size() ? Lower(tokens[at]) : ""; };
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const std::string verb = word(at);
      const bool is_qualified = word(at - 1) == "." || word(at - 1) == "@";
      if (IsGroup(verb)) {
        if (!Read(tokens[at])) return false;
      } else if (IsAmong(verb, kOpaque) && !is_qualified) {
        return false;
      } else if (IsGroup(word(at + 1))) {
        if (IsName(verb) && (is_qualified || !IsAmong(verb, kBuiltIn))) return false;
      } else if (IsAmong(verb, " insert replace update delete ") && !is_qualified && word(at - 1) != "key") {
        if (verb == "delete" && word(++at) != "from") return false;
        while (IsAmong(word(at + 1), kModifiers)) ++at;
        if (!IsName(word(++at))) return false;
        TableName& target = targets.emplace_back(TableName{schema_, NameOf(tokens[at])});
        if (word(at + 1) == "." && IsName(word(at + 2))) target = {target.name, NameOf(tokens[at += 2])};
        // An update of several tables has a comma before SET.
        if (verb == "update" && !Contains(std::vector{word(at + 1), word(at + 2), word(at + 3)}, "set")) return false;
      }
    }
    return true;
  }

  std::string schema_;
};

}  // namespace

std::string WithStandardQuotes(const std::string& sql) {
  std::string standard;
  for (std::size_t i = 0; i < sql.size(); ++i) {
    standard += sql[i] == '\\' && sql[i + 1] == '\'' ? '\'' : sql[i];
    if (sql[i] == '\\' && i + 1 < sql.size()) standard += sql[++i];
  }
  return standard;
}

std::optional<std::vector<TableName>> TriggerTargets(const std::string& body, const std::string& schema) {
  // What these mean depends on the trigger's sql_mode, or differs from standard SQL.
  const std::vector<std::string_view> doubtful = {"\\", "\"", "#", "--", "/*"};
  TargetFinder finder(schema);
  if (std::ranges::any_of(doubtful, [&](std::string_view sign) { return HasSubstring(body, sign); }) ||
      !finder.Read(Parenthesised(body)))
    return std::nullopt;
  return finder.targets;
}

}  // namespace dbsync::drivers::mysql
