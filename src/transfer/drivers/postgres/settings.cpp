#include "transfer/drivers/postgres/settings.h"

#include <fmt/format.h>

#include <cctype>

#include "core/strings.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/ports/database.h"

namespace dbsync::drivers::postgres {
namespace {

bool IsBlank(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

/// Splits at unescaped spaces.
std::vector<std::string> SplitArguments(std::string_view options) {
  std::vector<std::string> arguments(1);
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (!IsBlank(options[i])) {
      arguments.back() += options[i] == '\\' && i + 1 < options.size() ? options[++i] : options[i];
    } else if (!arguments.back().empty()) {
      arguments.emplace_back();
    }
  }
  return arguments;
}

/// Removes `word` from the start of `sql`, if it is there.
bool TakeWord(std::string_view& sql, std::string_view word) {
  if (sql.size() <= word.size() || Lower(sql.substr(0, word.size())) != word || !IsBlank(sql[word.size()]))
    return false;
  sql = text::Trim(sql.substr(word.size()));
  return true;
}

}  // namespace

Settings OwnSettings(int version, bool watch_client) {
  Settings settings = {{"client_encoding", "UTF8"},
                       {"timezone", "UTC"},
                       {"datestyle", "ISO, MDY"},
                       {"intervalstyle", "postgres"},
                       {"extra_float_digits", "3"},
                       {"bytea_output", "hex"},
                       {"lc_monetary", "C"},
                       {"xmloption", "content"},
                       {"array_nulls", "on"},
                       {"standard_conforming_strings", "on"},
                       {"row_security", "off"},
                       {"jit", "off"},
                       {"default_transaction_isolation", "read committed"},
                       {"statement_timeout", "0"},
                       {"idle_in_transaction_session_timeout", "0"},
                       {"lock_timeout", fmt::format("{}s", kLockTimeout.count())}};
  if (version >= 14'00'00) settings.emplace_back("idle_session_timeout", "0");
  if (version >= 14'00'00 && watch_client) settings.emplace_back("client_connection_check_interval", "250");
  if (version >= 17'00'00) settings.emplace_back("transaction_timeout", "0");
  return settings;
}

Settings ParseOptions(std::string_view options) {
  Settings settings;
  bool follows_flag = false;
  for (const std::string& argument : SplitArguments(options)) {
    const bool has_flag = argument.starts_with("-c") || argument.starts_with("--");
    const std::size_t start = has_flag ? 2 : 0;
    const std::size_t equals = argument.find('=');
    if ((has_flag || follows_flag) && equals != std::string::npos) {
      settings.emplace_back(text::ReplaceAll(Lower(argument.substr(start, equals - start)), "-", "_"),
                            argument.substr(equals + 1));
    }
    follows_flag = argument == "-c";
  }
  return settings;
}

std::vector<std::string> SplitSearchPath(std::string_view path) {
  std::vector<std::string> names(1);
  bool quoted = false;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] == '"') {
      if (!quoted && i > 0 && path[i - 1] == '"') names.back() += '"';
      quoted = !quoted;
    } else if (quoted) {
      names.back() += path[i];
    } else if (path[i] == ',') {
      names.emplace_back();
    } else if (!IsBlank(path[i])) {
      names.back() += Lower(path.substr(i, 1));
    }
  }
  std::erase(names, "");
  return names;
}

std::string SetLocally(const Settings& settings) {
  return Join(settings, "", [](const auto& setting) {
    const auto& [name, value] = setting;
    const std::string list = name == "search_path" ? Join(SplitSearchPath(value), ", ", QuoteText) : "";
    return fmt::format("set local {} = {};", Enclose(name, '"'), list.empty() ? QuoteText(value) : list);
  });
}

std::optional<std::string> AsLocal(std::string_view statement) {
  statement = text::Trim(statement.substr(0, statement.find_last_not_of("; \t\r\n") + 1));
  if (HasSubstring(statement, ";") || !TakeWord(statement, "set")) return std::nullopt;
  if (!TakeWord(statement, "local")) TakeWord(statement, "session");
  const char* kept = Lower(statement).starts_with("authorization") ? "session " : "";
  return fmt::format("set local {}{}\n;", kept, statement);
}

}  // namespace dbsync::drivers::postgres
