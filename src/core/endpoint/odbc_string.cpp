#include "core/endpoint/odbc_string.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace dbsync {
namespace {

/// Removes a value in braces from the front of `rest`. In it, "}}" stands for "}".
std::string TakeBraced(std::string_view& rest) {
  std::string value;
  for (rest.remove_prefix(1); !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("}}")) {
      rest.remove_prefix(1);
    } else if (rest.front() == '}') {
      break;
    }
    value += rest.front();
  }
  return value;
}

}  // namespace

bool OdbcAttribute::IsSecret() const {
  constexpr std::array kWords{"pwd", "pass", "secret", "token", "key"};
  return std::ranges::any_of(
      kWords, [name = text::Lower(key)](const char* word) { return name.find(word) != std::string::npos; });
}

bool OdbcAttribute::IsLocation() const {
  constexpr std::array kKeys{"dsn", "driver", "server", "servername", "host", "port", "database", "dbq"};
  return std::ranges::find(kKeys, text::Lower(key)) != kKeys.end();
}

std::vector<OdbcAttribute> SplitOdbcString(std::string_view connection) {
  std::vector<OdbcAttribute> attributes;
  for (std::string_view rest = connection; !rest.empty();) {
    const std::size_t stop = rest.find_first_of("=;");
    if (stop == std::string_view::npos) break;
    if (rest[stop] == '=') {
      std::string key(text::Trim(rest.substr(0, stop)));
      rest = text::Trim(rest.substr(stop + 1));
      const bool opens = rest.starts_with('{');
      std::string value = opens ? TakeBraced(rest) : std::string(text::Trim(rest.substr(0, rest.find(';'))));
      attributes.push_back({std::move(key), std::move(value), opens && !rest.empty()});
    }
    const std::size_t end = rest.find(';');
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  }
  return attributes;
}

std::string JoinOdbcString(const std::vector<OdbcAttribute>& attributes) {
  std::string joined;
  for (const auto& [key, value, is_braced] : attributes) {
    const bool plain = value.find_first_of(";{}") == std::string::npos && text::Trim(value) == value;
    if (!joined.empty()) joined += ';';
    joined.append(key).append("=").append(plain ? value : "{" + text::ReplaceAll(value, "}", "}}") + "}");
  }
  return joined;
}

}  // namespace dbsync
