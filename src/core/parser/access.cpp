#include "core/parser/access.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/endpoint/odbc_string.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::parser {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Refuse(std::string_view what, std::string_view other_way = {}) {
  throw Error(ErrorKind::kContract, fmt::format("a contract sent over HTTP may not use {}", what),
              fmt::format("Use a connection named in serve --connections FILE{}.", other_way));
}

bool IsInside(const fs::path& file, const fs::path& folder) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  return !error && std::mismatch(root.begin(), root.end(), file.begin(), file.end()).first == root.end();
}

/// The real path of `file`, which need not exist yet. The error does not tell what exists outside.
std::string AdmitFile(const fs::path& file, const ContractOrigin& origin) {
  std::error_code error;
  // weakly_canonical will not do: it leaves a link that dangles, or that follows "missing/..", unresolved.
  const bool exists = fs::exists(fs::symlink_status(file, error));
  const fs::path real =
      exists ? fs::canonical(file, error) : fs::canonical(file.parent_path(), error) / file.filename();
  const auto holds_it = [&real](const fs::path& folder) { return IsInside(real, folder); };
  if (error || std::none_of(origin.allowed_paths.begin(), origin.allowed_paths.end(), holds_it)) {
    Refuse("a file outside the allowed folders", ", or a folder that exists under serve --allow-path DIR");
  }
  return real;
}

/// An ODBC string can load any library, use a stored DSN or write a trace, so only SQLite's simplest form passes.
std::string AdmitOdbc(std::string_view connection, const ContractOrigin& origin) {
  std::string driver;
  std::string file;
  bool has_more = false;
  for (const auto& [key, value, is_braced] : SplitOdbcString(connection)) {
    const std::string name = text::Lower(key);
    if (name == "driver") driver = value;
    if (name == "database") file = value;
    has_more = has_more || (name != "driver" && name != "database");
  }
  const bool is_sqlite = text::IsWord(driver, " ") && text::Lower(driver).starts_with("sqlite");
  if (is_sqlite && !has_more && file.starts_with('/')) {
    file = AdmitFile(file, origin);
    if (file.find_first_of(";{}") == std::string::npos) return JoinOdbcString({{"Driver", driver}, {"Database", file}});
  }
  Refuse("this ODBC string", ", or Driver=SQLite3;Database=FILE under serve --allow-path DIR");
}

void AdmitServer(Endpoint& endpoint) {
  constexpr std::array kHarmless{"application_name",
                                 "channel_binding",
                                 "client_encoding",
                                 "connect_timeout",
                                 "keepalives",
                                 "keepalives_count",
                                 "keepalives_idle",
                                 "keepalives_interval",
                                 "options",
                                 "ssl-mode",
                                 "sslmode",
                                 "sslsni",
                                 "ssl_max_protocol_version",
                                 "ssl_min_protocol_version",
                                 "target_session_attrs",
                                 "tcp_user_timeout"};
  for (const auto& option : endpoint.options) {
    if (std::find(kHarmless.begin(), kHarmless.end(), option.first) == kHarmless.end()) {
      Refuse(fmt::format("the URL option '{}'", option.first));
    }
  }
  // Over a Unix socket, which is also the default, a server takes this process's user on trust.
  for (const std::string_view host : text::Split(endpoint.host, ',')) {
    if (!text::IsWord(host, "_-.:%")) Refuse("a Unix socket or a URL without a host");
  }
  // To MySQL's client, this name means the socket.
  if (endpoint.engine == Engine::kMysql && text::Lower(endpoint.host) == "localhost") endpoint.host = "127.0.0.1";
}

}  // namespace

Endpoint Admit(Endpoint endpoint, const ContractOrigin& origin) {
  if (origin.trusted) return endpoint;
  endpoint.ambient_credentials = false;
  if (endpoint.engine == Engine::kSqlite) {
    endpoint.database = AdmitFile(endpoint.database, origin);
  } else if (endpoint.engine == Engine::kOdbc) {
    endpoint.database = AdmitOdbc(endpoint.database, origin);
  } else {
    AdmitServer(endpoint);
  }
  return endpoint;
}

Endpoint ResolveEndpoint(const std::string& name_or_url, const ContractOrigin& origin) {
  if (const auto named = origin.connections.find(name_or_url); named != origin.connections.end()) return named->second;
  if (!origin.connections.empty() && text::IsWord(name_or_url, "_-.")) {
    throw Error(ErrorKind::kContract, fmt::format("no connection is named '{}'", name_or_url),
                "Use a name from the --connections file, or a database URL.");
  }
  const bool has_folder = !origin.folder.empty() || origin.allowed_paths.empty();
  return Admit(ParseEndpoint(name_or_url, has_folder ? origin.folder : origin.allowed_paths.front()), origin);
}

}  // namespace dbsync::parser
