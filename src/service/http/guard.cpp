#include "service/http/guard.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>

#include "core/text.h"
#include "service/http/address.h"

namespace dbsync::service::http {
namespace {

std::array<unsigned char, SHA256_DIGEST_LENGTH> Digest(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

// Comparing digests hides the token's length too.
bool HasToken(const Request& request, std::string_view token) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view header = request.Header("authorization");
  if (text::Lower(header.substr(0, kScheme.size())) != kScheme) return false;
  const std::string_view given = text::Trim(header.substr(kScheme.size()));
  return CRYPTO_memcmp(Digest(given).data(), Digest(token).data(), SHA256_DIGEST_LENGTH) == 0;
}

// Browsers set both headers, and no page can change them. Sec-Fetch-Site stays true behind a proxy that changes Host.
bool IsFromAnotherSite(const Request& request) {
  if (const std::string_view site = request.Header("sec-fetch-site"); !site.empty()) {
    return site != "same-origin" && site != "none";
  }
  const std::string origin = text::Lower(request.Header("origin"));
  const std::string host = text::Lower(request.Header("host"));
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host;
}

// A page whose own name was made to resolve to this machine is of the same origin, but still sends that name.
bool NamesThisMachine(const Request& request) {
  const Address address = SplitAddress(request.Header("host"));
  return IsLoopback(address.host) && (address.port.empty() || text::ToInteger(address.port));
}

}  // namespace

std::optional<Response> Guard::Check(const Request& request, bool is_public) const {
  if (token_.empty() && !NamesThisMachine(request)) {
    return ErrorResponse(Code::kForbidden, "without DBSYNC_TOKEN, the Host must be localhost or a loopback address");
  }
  if (is_public) return std::nullopt;
  if (IsFromAnotherSite(request))
    return ErrorResponse(Code::kForbidden, "requests from other sites' pages are refused");
  if (token_.empty() && request.MayChange() && request.user != 0U && request.user != geteuid()) {
    return ErrorResponse(Code::kForbidden,
                         "without DBSYNC_TOKEN, only root and the user who runs the server may change anything; "
                         "call as one of them, or give the server a token and send it");
  }
  if (token_.empty() || HasToken(request, token_)) return std::nullopt;
  Response refusal = ErrorResponse(Code::kUnauthorized, "send the server's token as 'Authorization: Bearer TOKEN'");
  refusal.headers["WWW-Authenticate"] = "Bearer";
  return refusal;
}

}  // namespace dbsync::service::http
