#include "core/parser/viant_descriptor.h"

#include <fmt/format.h>

#include "core/duration.h"
#include "core/endpoint/options.h"
#include "core/endpoint/server_url.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::string GoTlsMode(const std::string& value) {
  const std::string mode = text::Lower(value);
  if (mode == "true" || mode == "1") return "verify_identity";
  if (mode == "false" || mode == "0") return "disabled";
  if (mode == "skip-verify") return "required";
  if (mode == "preferred") return "preferred";
  throw Error(ErrorKind::kContract, "tls names a configuration that only a Go program has",
              "Use true, false, skip-verify or preferred, or a mysql:// URL with ssl-ca.");
}

/// Reads `tcp(host:port)`, `unix(path)`, `tcp` or nothing.
bool SetGoAddress(Endpoint& endpoint, std::string_view address) {
  if (address.starts_with("unix(") && address.ends_with(')')) {
    endpoint.options["socket"] = address.substr(5, address.size() - 6);
    return true;
  }
  const bool is_tcp = address.starts_with("tcp(") && address.ends_with(')');
  if (is_tcp && !endpoint::SetHosts(endpoint, address.substr(4, address.size() - 5))) return false;
  // Go reaches "localhost" by TCP, where MySQL's client would take the socket.
  if (endpoint.host.empty() || endpoint.host == "localhost") endpoint.host = "127.0.0.1";
  return is_tcp || address.empty() || address == "tcp";
}

/// As in Go, the last / starts the database, and the last @ before it ends the password.
Endpoint ParseGoMysql(std::string_view dsn) {
  const std::size_t bracket = dsn.rfind(")/");
  const std::size_t slash = bracket == kNone ? dsn.rfind('/') : bracket + 1;
  const std::size_t at = dsn.rfind('@', slash);
  const std::size_t start = at == kNone ? 0 : at + 1;
  const std::size_t query = dsn.find('?', slash);
  Endpoint endpoint{.engine = Engine::kMysql};
  if (slash == kNone || !SetGoAddress(endpoint, dsn.substr(start, slash - start)) ||
      dsn.substr(slash, query - slash).find('@') != kNone) {
    throw Error(ErrorKind::kContract, "expected user:password@tcp(host:port)/database");
  }
  const std::string_view login = dsn.substr(0, at == kNone ? 0 : at);
  endpoint.user = login.substr(0, login.find(':'));
  if (endpoint.user.size() < login.size()) endpoint.password = login.substr(endpoint.user.size() + 1);
  endpoint.database = dsn.substr(slash + 1, query - slash - 1);
  for (const auto& [key, value] : endpoint::SplitUrlOptions(query == kNone ? "" : dsn.substr(query + 1))) {
    if (key == "tls") endpoint.options["ssl-mode"] = GoTlsMode(value);
    if (key == "timeout" && value != "0" && value != "0s") {
      const auto seconds = std::chrono::ceil<std::chrono::seconds>(ParseDuration(value));
      endpoint::SetOption(endpoint, "connect_timeout", std::to_string(seconds.count()));
    }
  }
  endpoint::CheckServer(endpoint);
  return endpoint;
}

}  // namespace

Endpoint ParseGoDescriptor(const std::string& driver, const std::string& descriptor,
                           const std::filesystem::path& base) {
  const std::string name = text::Lower(driver);
  if (name == "mysql")
    return descriptor.starts_with("mysql://") ? ParseEndpoint(descriptor, base) : ParseGoMysql(descriptor);
  if (name == "odbc") return ParseEndpoint("odbc:" + descriptor, base);
  if (name == "sqlite3" || name == "sqlite") {
    const std::size_t start = descriptor.starts_with("file:") ? 5 : 0;
    return ParseEndpoint("sqlite:" + descriptor.substr(start, descriptor.find('?') - start), base);
  }
  if (name != "postgres") {
    throw Error(ErrorKind::kContract,
                fmt::format("the driver '{}' is not built in", text::IsWord(driver, "_-. ") ? driver : "..."),
                "Use mysql, postgres or sqlite3, or reach the database through its ODBC driver with driverName: odbc.");
  }
  Endpoint endpoint =
      IsDatabaseUrl(descriptor) ? ParseEndpoint(descriptor, base) : endpoint::ParsePostgresKeywords(descriptor);
  if (endpoint.engine != Engine::kPostgres) throw Error(ErrorKind::kContract, "the URL is not one for PostgreSQL");
  endpoint.options.try_emplace("sslmode", "require");
  return endpoint;
}

}  // namespace dbsync::parser
