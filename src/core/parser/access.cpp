#include "core/parser/access.h"

#include <fmt/format.h>

#include "core/endpoint/schemes.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync::parser {

Endpoint Admit(Endpoint endpoint, const ContractOrigin& origin) {
  if (origin.trusted) return endpoint;
  endpoint.ambient_credentials = false;
  endpoint::SchemeOf(endpoint.engine).confine(endpoint, origin.allowed_paths);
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
