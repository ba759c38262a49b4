#include "core/endpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/endpoint/misplaced_password.h"
#include "core/endpoint/odbc_string.h"
#include "core/endpoint/server_url.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync {
namespace {

constexpr std::size_t kLongestUrl = 16384;

struct Scheme {
  std::string_view prefix;
  Engine engine;
};

/// An engine's first entry is the one that is shown.
constexpr std::array<Scheme, 7> kSchemes{{{"postgres://", Engine::kPostgres},
                                          {"postgresql://", Engine::kPostgres},
                                          {"mysql://", Engine::kMysql},
                                          {"mariadb://", Engine::kMysql},
                                          {"sqlite:", Engine::kSqlite},
                                          {"sqlite3:", Engine::kSqlite},
                                          {"odbc:", Engine::kOdbc}}};

std::optional<Scheme> FindScheme(std::string_view url) {
  for (const Scheme& scheme : kSchemes) {
    if (text::Lower(url.substr(0, scheme.prefix.size())) == scheme.prefix) return scheme;
  }
  return std::nullopt;
}

std::string SqlitePath(std::string_view path, const std::filesystem::path& base) {
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty() || path.ends_with('/') || path.ends_with(":memory:")) {
    throw Error(ErrorKind::kContract, "the SQLite URL names no file", "Write it as sqlite:shop.db.");
  }
  std::filesystem::path clean;  // Keeps "..", whose meaning depends on symbolic links.
  for (const std::filesystem::path& part : std::filesystem::absolute(base / path)) {
    if (part != ".") clean /= part;
  }
  return clean;
}

/// Drivers name their secrets as they like, so only attributes known to be harmless are shown.
std::string DisplayOdbc(std::string_view connection) {
  std::vector<OdbcAttribute> attributes = SplitOdbcString(connection);
  std::erase_if(attributes, [](const OdbcAttribute& attribute) {
    return !attribute.IsLocation() || attribute.value.find_first_of("@=") != std::string::npos;
  });
  return JoinOdbcString(attributes);
}

std::string DisplayHosts(const Endpoint& endpoint) {
  const std::vector<std::string_view> ports = text::Split(endpoint.port, ',');
  std::vector<std::string> hosts;
  for (const std::string_view host : text::Split(endpoint.host, ',')) {
    const std::string_view port = ports[std::min(hosts.size(), ports.size() - 1)];
    const bool is_ipv6 = host.find(':') != std::string_view::npos;
    hosts.push_back(is_ipv6 ? fmt::format("[{}]", host) : text::ReplaceAll(host, "/", "%2F"));
    if (!port.empty()) hosts.back().append(":").append(port);
  }
  return fmt::to_string(fmt::join(hosts, ","));
}

/// Of the options, only those that say which server is meant.
std::string DisplayServer(const Endpoint& endpoint) {
  std::string shown = endpoint.user.empty() ? "" : endpoint.user + "@";
  shown += DisplayHosts(endpoint) + "/" + endpoint.database;
  char separator = '?';
  for (const auto& [key, value] : endpoint.options) {
    if (key != "hostaddr" && key != "service" && key != "socket") continue;
    shown += fmt::format("{}{}={}", std::exchange(separator, '&'), key, value);
  }
  return shown;
}

}  // namespace

std::string Endpoint::Display() const {
  const auto* scheme = std::find_if(kSchemes.begin(), kSchemes.end(), [&](auto one) { return one.engine == engine; });
  const std::string prefix(scheme->prefix);
  if (engine == Engine::kSqlite) return prefix + database;
  return prefix + (engine == Engine::kOdbc ? DisplayOdbc(database) : DisplayServer(*this));
}

bool IsDatabaseUrl(std::string_view text) { return FindScheme(text::Trim(text)).has_value(); }

Endpoint ParseEndpoint(std::string_view url, const std::filesystem::path& base) {
  url = text::Trim(url);
  if (url.size() > kLongestUrl || url.find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::kContract, fmt::format("a URL may have at most {} bytes, and no NUL", kLongestUrl));
  }
  const std::optional<Scheme> scheme = FindScheme(url);
  if (!scheme) {
    throw Error(ErrorKind::kContract, "this is not a database URL",
                "Start it with postgres://, mysql:// or sqlite:. Other databases are reached through odbc:.");
  }
  const std::string_view rest = url.substr(scheme->prefix.size());
  if (scheme->engine == Engine::kPostgres || scheme->engine == Engine::kMysql)
    return endpoint::ParseServerUrl(scheme->engine, rest);
  endpoint::CheckPasswordIsInPlace({.engine = scheme->engine, .database = std::string(rest)});
  if (scheme->engine == Engine::kSqlite) return {.engine = Engine::kSqlite, .database = SqlitePath(rest, base)};
  if (SplitOdbcString(rest).empty()) {
    throw Error(ErrorKind::kContract, "the ODBC URL holds no connection string",
                "Write it as odbc:DSN=name or odbc:Driver=name;Server=host;Database=name.");
  }
  return {.engine = Engine::kOdbc, .database = std::string(rest)};
}

}  // namespace dbsync
