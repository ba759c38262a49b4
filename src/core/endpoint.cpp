#include "core/endpoint.h"

#include <fmt/format.h>

#include "core/endpoint/schemes.h"
#include "core/error.h"
#include "core/text.h"

namespace dbsync {

std::string Endpoint::Display() const {
  const endpoint::Scheme& scheme = endpoint::SchemeOf(engine);
  return std::string(scheme.prefix) + scheme.display(*this);
}

bool IsDatabaseUrl(std::string_view text) { return endpoint::FindScheme(text::Trim(text)) != nullptr; }

Endpoint ParseEndpoint(std::string_view url, const std::filesystem::path& base) {
  constexpr std::size_t kLongestUrl = 16384;
  url = text::Trim(url);
  if (url.size() > kLongestUrl || url.find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::kContract, fmt::format("a URL may have at most {} bytes, and no NUL", kLongestUrl));
  }
  const endpoint::Scheme* scheme = endpoint::FindScheme(url);
  if (scheme == nullptr) {
    throw Error(ErrorKind::kContract, "this is not a database URL",
                "Start it with postgres://, mysql:// or sqlite:. Other databases are reached through odbc:.");
  }
  return scheme->parse(scheme->engine, url.substr(scheme->prefix.size()), base);
}

}  // namespace dbsync
