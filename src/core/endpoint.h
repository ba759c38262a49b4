#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dbsync {

enum class Engine { kPostgres, kMysql, kSqlite, kOdbc };

/// A parsed database URL. Every field is decoded, and empty if the URL does not give it.
struct Endpoint {
  Engine engine = Engine::kSqlite;
  std::string user;
  std::string password;
  std::string host;      ///< IPv6 without brackets. For PostgreSQL also a socket folder, or a list with commas.
  std::string port;      ///< For PostgreSQL also a list with commas.
  std::string database;  ///< For SQLite the absolute path; for ODBC the whole connection string, secrets included.
  /// PostgreSQL: libpq's keywords. MySQL: socket, connect_timeout (seconds), ssl-ca, ssl-cert, ssl-key, and
  /// ssl-mode (disabled, preferred, required, verify_ca or verify_identity).
  std::map<std::string, std::string> options;
  std::vector<std::string> init_sql;  ///< Runs on each new connection, before dbsync's own settings.
  /// False if an untrusted contract gave the URL: the driver then uses no PG* variable, ~/.pgpass or option file.
  bool ambient_credentials = true;
  /// A number of 63 bits that each session carries on the server, so that a later run can end it. The engine sets it.
  std::optional<std::uint64_t> session_mark;

  /// The URL without any secret, for messages and for the store.
  std::string Display() const;

  bool operator==(const Endpoint&) const = default;
};

/// True if `text` starts with the scheme of a database URL.
bool IsDatabaseUrl(std::string_view text);

/// A relative SQLite path starts at `base`. Throws a contract error that does not repeat the password.
Endpoint ParseEndpoint(std::string_view url, const std::filesystem::path& base);

}  // namespace dbsync
