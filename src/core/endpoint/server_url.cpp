#include "core/endpoint/server_url.h"

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <algorithm>
#include <optional>

#include "core/endpoint/misplaced_password.h"
#include "core/endpoint/options.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::endpoint {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

/// Text with a `%` that starts no escape was never encoded, so it stands for itself.
std::string Decode(std::string_view encoded) {
  std::string decoded(encoded);
  const char* end = uriUnescapeInPlaceExA(decoded.data(), URI_FALSE, URI_BR_DONT_TOUCH);
  decoded.resize(static_cast<std::size_t>(end - decoded.data()));
  const auto escapes = static_cast<std::size_t>(std::ranges::count(encoded, '%'));
  if (decoded.size() + 2 * escapes != encoded.size()) return std::string(encoded);
  if (decoded.find('\0') != kNone) throw Error(ErrorKind::kContract, "a URL cannot hold %00");
  return decoded;
}

/// The parts before and after the first `separator`; the second is empty without one.
std::pair<std::string_view, std::string_view> Cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  return {text.substr(0, at), text.substr(at == kNone ? text.size() : at + 1)};
}

bool IsQuery(std::string_view query) {
  const std::vector<std::string_view> parts = text::Split(query, '&');
  return std::ranges::all_of(parts, [](std::string_view part) {
    return part.empty() || (part.find('=') != kNone && text::IsWord(Cut(part, '=').first, "_-."));
  });
}

/// Reads what follows the password, but for the options. Nullopt if `location` cannot be that.
std::optional<Endpoint> ReadLocation(Engine engine, std::string_view location) {
  const auto [place, query] = Cut(location, '?');
  const auto [hosts, database] = Cut(place, '/');
  Endpoint endpoint{.engine = engine};
  if (place.find('@') != kNone || !IsQuery(query) || !SetHosts(endpoint, hosts)) return std::nullopt;
  endpoint.database = Decode(database);
  return endpoint;
}

[[noreturn]] void RefuseUrl() {
  throw Error(ErrorKind::kContract, "the URL is not of the form user:password@host:port/database?option=value",
              "Check the port, put an IPv6 address in [brackets], and write an @ in a name as %40.");
}

}  // namespace

Endpoint ParseServerUrl(Engine engine, std::string_view rest) {
  // The login ends at the first @ that leaves a well-formed location, since passwords and options may hold more.
  std::size_t start = 0;
  std::optional<Endpoint> endpoint;
  while (!(endpoint = ReadLocation(engine, rest.substr(start)))) {
    start = rest.find('@', start) + 1;
    if (start == 0) RefuseUrl();
  }
  const std::string_view login = rest.substr(0, start == 0 ? 0 : start - 1);
  const auto [place, query] = Cut(rest.substr(start), '?');
  // In "host/my@db" the @ may as well be the database's. A wrong guess would send a password to the wrong host.
  if (login.find('/') != kNone && place.find('/') == kNone) RefuseUrl();

  const auto [user, password] = Cut(login, ':');
  if (user.find_first_of("/?&;#= ") != kNone) RefuseMisplacedPassword("user");
  // In "host:1/db&password=a@b/c", all before the @ looks like a login.
  const bool ends_early = password.find('/') != kNone && text::Lower(password).find("password=") != kNone;
  if (ends_early || Cut(place, '/').second.find_first_of("/;#=:") != kNone) RefuseMisplacedPassword("database");

  endpoint->user = Decode(user);
  for (const auto& [key, value] : SplitUrlOptions(query)) SetOption(*endpoint, key, value);
  if (endpoint->password.empty()) endpoint->password = Decode(password);
  CheckServer(*endpoint);
  return *endpoint;
}

bool SetHosts(Endpoint& endpoint, std::string_view hosts) {
  std::vector<std::string> names;
  std::vector<std::string_view> ports;
  for (const std::string_view address : text::Split(hosts, ',')) {
    const bool bracketed = address.starts_with('[');
    const std::size_t close = bracketed ? address.find(']') : 0;
    if (close == kNone) return false;
    const auto [plain_name, port] = Cut(address.substr(bracketed ? close + 1 : 0), ':');
    const std::string_view name = bracketed ? address.substr(1, close - 1) : plain_name;
    if (bracketed && (name.empty() || !plain_name.empty())) return false;
    if (!name.empty() && !text::IsWord(name, "_-.%:~")) return false;
    if (!port.empty() && !text::ToInteger(port)) return false;
    names.push_back(Decode(name));
    ports.push_back(port);
  }
  const bool has_port = std::ranges::any_of(ports, [](auto port) { return !port.empty(); });
  endpoint.host = fmt::to_string(fmt::join(names, ","));
  endpoint.port = has_port ? fmt::to_string(fmt::join(ports, ",")) : "";
  return true;
}

UrlOptions SplitUrlOptions(std::string_view query) {
  UrlOptions options;
  for (const std::string_view part : text::Split(query, '&')) {
    const auto [key, value] = Cut(part, '=');
    if (!part.empty()) options.emplace_back(key, Decode(value));
  }
  return options;
}

}  // namespace dbsync::endpoint
