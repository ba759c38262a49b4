#include "core/endpoint/schemes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/endpoint/misplaced_password.h"
#include "core/endpoint/odbc_string.h"
#include "core/endpoint/server_url.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::endpoint {
namespace {

Endpoint ParseServer(Engine engine, std::string_view rest, const std::filesystem::path& /*base*/) {
  return ParseServerUrl(engine, rest);
}

Endpoint ParseSqlite(Engine engine, std::string_view path, const std::filesystem::path& base) {
  CheckPasswordIsInPlace({.engine = engine, .database = std::string(path)});
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty() || path.ends_with('/') || path.ends_with(":memory:")) {
    throw Error(ErrorKind::kContract, "the SQLite URL names no file", "Write it as sqlite:shop.db.");
  }
  std::filesystem::path clean;  // Keeps "..", whose meaning depends on symbolic links.
  for (const std::filesystem::path& part : std::filesystem::absolute(base / path)) {
    if (part != ".") clean /= part;
  }
  return {.engine = engine, .database = clean};
}

Endpoint ParseOdbc(Engine engine, std::string_view rest, const std::filesystem::path& /*base*/) {
  Endpoint endpoint{.engine = engine, .database = std::string(rest)};
  CheckPasswordIsInPlace(endpoint);
  if (SplitOdbcString(rest).empty()) {
    throw Error(ErrorKind::kContract, "the ODBC URL holds no connection string",
                "Write it as odbc:DSN=name or odbc:Driver=name;Server=host;Database=name.");
  }
  return endpoint;
}

std::string DisplaySqlite(const Endpoint& endpoint) { return endpoint.database; }

/// Drivers name their secrets as they like, so only attributes known to be harmless are shown.
std::string DisplayOdbc(const Endpoint& endpoint) {
  std::vector<OdbcAttribute> attributes = SplitOdbcString(endpoint.database);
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

/// An engine's first entry is the one that is shown.
constexpr std::array kSchemes{
    Scheme{"postgres://", Engine::kPostgres, ParseServer, DisplayServer, ConfineServer},
    Scheme{"postgresql://", Engine::kPostgres, ParseServer, DisplayServer, ConfineServer},
    Scheme{"mysql://", Engine::kMysql, ParseServer, DisplayServer, ConfineMysql},
    Scheme{"mariadb://", Engine::kMysql, ParseServer, DisplayServer, ConfineMysql},
    Scheme{"sqlite:", Engine::kSqlite, ParseSqlite, DisplaySqlite, ConfineSqlite},
    Scheme{"sqlite3:", Engine::kSqlite, ParseSqlite, DisplaySqlite, ConfineSqlite},
    Scheme{"odbc:", Engine::kOdbc, ParseOdbc, DisplayOdbc, ConfineOdbc},
};

}  // namespace

const Scheme* FindScheme(std::string_view url) {
  for (const Scheme& scheme : kSchemes) {
    if (text::Lower(url.substr(0, scheme.prefix.size())) == scheme.prefix) return &scheme;
  }
  return nullptr;
}

const Scheme& SchemeOf(Engine engine) {
  return kSchemes.at(std::ranges::find(kSchemes, engine, &Scheme::engine) - kSchemes.begin());
}

}  // namespace dbsync::endpoint
