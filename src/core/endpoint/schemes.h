#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/endpoint.h"
#include "core/endpoint/confinement.h"

namespace dbsync::endpoint {

/// What is particular to one kind of database URL.
struct Scheme {
  std::string_view prefix;
  Engine engine;
  /// Reads what follows the prefix. A relative path starts at `base`.
  Endpoint (*parse)(Engine engine, std::string_view rest, const std::filesystem::path& base);
  /// What follows the prefix, without any secret.
  std::string (*display)(const Endpoint& endpoint);
  /// Makes the endpoint safe for an untrusted contract, or throws.
  void (*confine)(Endpoint& endpoint, AllowedFolders folders);
};

/// The scheme that `url` starts with, in any case; null if there is none.
const Scheme* FindScheme(std::string_view url);

/// The scheme with which the engine's URLs are shown.
const Scheme& SchemeOf(Engine engine);

}  // namespace dbsync::endpoint
