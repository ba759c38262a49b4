#include "core/endpoint/confinement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/endpoint/odbc_string.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::endpoint {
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
std::string AllowedPath(const fs::path& file, AllowedFolders folders) {
  std::error_code error;
  // weakly_canonical will not do: it leaves a link that dangles, or that follows "missing/..", unresolved.
  const bool exists = fs::exists(fs::symlink_status(file, error));
  const fs::path real =
      exists ? fs::canonical(file, error) : fs::canonical(file.parent_path(), error) / file.filename();
  const auto holds_it = [&real](const fs::path& folder) { return IsInside(real, folder); };
  if (error || std::ranges::none_of(folders, holds_it)) {
    Refuse("a file outside the allowed folders", ", or a folder that exists under serve --allow-path DIR");
  }
  return real;
}

}  // namespace

void ConfineServer(Endpoint& endpoint, AllowedFolders /*folders*/) {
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
    if (std::ranges::find(kHarmless, option.first) == kHarmless.end()) {
      Refuse(fmt::format("the URL option '{}'", option.first));
    }
  }
  // Over a Unix socket, which is also the default, a server takes this process's user on trust.
  for (const std::string_view host : text::Split(endpoint.host, ',')) {
    if (!text::IsWord(host, "_-.:%")) Refuse("a Unix socket or a URL without a host");
  }
}

void ConfineMysql(Endpoint& endpoint, AllowedFolders folders) {
  ConfineServer(endpoint, folders);
  // To MySQL's client, this name means the socket.
  if (text::Lower(endpoint.host) == "localhost") endpoint.host = "127.0.0.1";
}

void ConfineSqlite(Endpoint& endpoint, AllowedFolders folders) {
  endpoint.database = AllowedPath(endpoint.database, folders);
}

// An ODBC string can load any library, use a stored DSN or write a trace, so only SQLite's simplest form passes.
void ConfineOdbc(Endpoint& endpoint, AllowedFolders folders) {
  std::string driver;
  std::string file;
  bool has_more = false;
  for (const auto& [key, value, is_braced] : SplitOdbcString(endpoint.database)) {
    const std::string name = text::Lower(key);
    if (name == "driver") driver = value;
    if (name == "database") file = value;
    has_more = has_more || (name != "driver" && name != "database");
  }
  const bool is_sqlite = text::IsWord(driver, " ") && text::Lower(driver).starts_with("sqlite");
  if (is_sqlite && !has_more && file.starts_with('/')) {
    file = AllowedPath(file, folders);
    if (file.find_first_of(";{}") == std::string::npos) {
      endpoint.database = JoinOdbcString({{"Driver", driver}, {"Database", file}});
      return;
    }
  }
  Refuse("this ODBC string", ", or Driver=SQLite3;Database=FILE under serve --allow-path DIR");
}

}  // namespace dbsync::endpoint
