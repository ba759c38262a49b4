#include "service/http/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include "core/text.h"

namespace dbsync::service::http {

Address SplitAddress(std::string_view text) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {std::string(host), std::string(colon == std::string_view::npos ? "" : text.substr(colon + 1))};
}

bool IsLoopback(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return text::Lower(host) == "localhost";
}

}  // namespace dbsync::service::http
