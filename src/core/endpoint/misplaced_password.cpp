#include "core/endpoint/misplaced_password.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/endpoint/odbc_string.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::endpoint {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool NamesPassword(std::string_view text) {
  const std::string lower = text::Lower(text);
  for (const std::string_view word : {"password", "passwd", "pwd"}) {
    for (std::size_t at = lower.find(word); at != kNone; at = lower.find(word, at + 1)) {
      const std::string_view rest = text::Trim(std::string_view(lower).substr(at + word.size()));
      if (rest.starts_with('=') || rest.starts_with(':') || rest.starts_with("%3d")) return true;
    }
  }
  return false;
}

bool HoldsOption(std::string_view text) {
  constexpr std::string_view kSeparators = "?&;#";
  for (std::size_t at = text.find_first_of(kSeparators); at != kNone; at = text.find_first_of(kSeparators, at + 1)) {
    const std::size_t end = text.find('=', at);
    if (end != kNone && text::IsWord(text::Trim(text.substr(at + 1, end - at - 1)), "_-.")) return true;
  }
  return false;
}

bool HoldsLogin(std::string_view text) { return text.find('@', text.find(':')) != kNone; }

/// A socket's path or abstract name may hold anything, and an IPv6 address its colons.
bool IsHost(std::string_view host) {
  if (host.empty() || host.starts_with('/') || host.starts_with('@')) return true;
  if (host.find(':') == kNone) return text::IsWord(host, "_-.~");
  return host.substr(0, host.find('%')).find_first_not_of("0123456789abcdefABCDEF:.") == kNone;
}

void CheckServerParts(const Endpoint& endpoint) {
  const std::vector<std::string_view> hosts = text::Split(endpoint.host, ',');
  if (MayHoldPassword(endpoint.host) || !std::ranges::all_of(hosts, IsHost)) RefuseMisplacedPassword("host");
  if (MayHoldPassword(endpoint.user) || (endpoint.password.empty() && endpoint.user.find(':') != kNone))
    RefuseMisplacedPassword("user");
  if (MayHoldPassword(endpoint.database)) RefuseMisplacedPassword("database");
  for (const auto& [key, value] : endpoint.options) {
    if (key != "sslpassword" && MayHoldPassword(value)) RefuseMisplacedPassword("option " + key);
  }
}

void CheckOdbcParts(std::string_view connection) {
  const std::vector<OdbcAttribute> attributes = SplitOdbcString(connection);
  const bool has_secret = std::ranges::any_of(attributes, std::mem_fn(&OdbcAttribute::IsSecret));
  for (const OdbcAttribute& attribute : attributes) {
    const std::string key = text::Lower(attribute.key);
    const bool is_user = key == "uid" || key == "user" || key == "username";
    // Some drivers take a list of further options in braces.
    const bool is_suspect = attribute.IsLocation() || is_user
                                ? MayHoldPassword(attribute.value)
                                : !attribute.IsSecret() && !attribute.is_braced && NamesPassword(attribute.value);
    if (is_suspect || (is_user && !has_secret && attribute.value.find(':') != kNone)) {
      throw Error(ErrorKind::kContract, "one attribute of the ODBC string runs into another, and may hold a password",
                  "Put a semicolon between attributes, close each brace, and give the password as Pwd={...}.");
    }
  }
}

}  // namespace

bool MayHoldPassword(std::string_view text) { return NamesPassword(text) || HoldsOption(text) || HoldsLogin(text); }

void RefuseMisplacedPassword(std::string_view part) {
  throw Error(
      ErrorKind::kContract, fmt::format("the URL's {} runs into another part, and may hold a password", part),
      "Write user:password@host:port/database?option=value&option=value, and a special character in a name as %XX.");
}

void CheckPasswordIsInPlace(const Endpoint& endpoint) {
  if (endpoint.engine == Engine::kOdbc) return CheckOdbcParts(endpoint.database);
  if (endpoint.engine != Engine::kSqlite) return CheckServerParts(endpoint);
  if (!MayHoldPassword(endpoint.database)) return;
  throw Error(ErrorKind::kContract, "the SQLite URL has options or a login, which may hold a password",
              "Give the file's path alone. If that is its name, rename it or give a link to it.");
}

}  // namespace dbsync::endpoint
