#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/contract.h"

namespace dbsync {

/// Where a contract's text came from, and what it may reach.
struct ContractOrigin {
  std::string name;              ///< Starts each message, as in "shop.yaml:7".
  std::string default_id;        ///< For a contract without `id`.
  std::filesystem::path folder;  ///< Relative paths start here.
  /// True for the operator's own files. Other contracts read no environment, files or stored credentials.
  bool trusted = false;
  bool scheduled = false;                                                     ///< It is a file that `serve` follows.
  std::function<std::optional<std::string>(const std::string&)> environment;  ///< For ${NAME}, if trusted.
  std::string mask_key;
  std::map<std::string, Endpoint> connections;       ///< Names that may stand in for a URL.
  std::vector<std::filesystem::path> allowed_paths;  ///< Where an untrusted contract may have SQLite files.
  std::filesystem::path credentials_folder;          ///< Where an untrusted contract may name credentials.
};

/// Throws a contract error unless the text can be a job's id: in the store, and in a URL's path among commas.
void ValidateId(std::string_view id);

/// The trusted origin of the file at `path`, with this process's environment.
ContractOrigin FileOrigin(const std::filesystem::path& path);

/// Reads YAML or JSON, in dbsync's language or viant/dbsync's. Throws a contract error with name and line.
Contract ParseContract(std::string_view text, const ContractOrigin& origin);

/// Reads the file at `path` and parses it.
Contract LoadContract(const std::filesystem::path& path, const ContractOrigin& origin);

/// Reads a file that maps names to URLs, for `ContractOrigin::connections`. An empty path gives none.
std::map<std::string, Endpoint> LoadConnections(const std::filesystem::path& path);

}  // namespace dbsync
