#include "service/http/peer.h"

#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "core/descriptor.h"

namespace dbsync::service::http {
namespace {

struct Owner {
  uid_t user = 0;
  std::uint64_t inode = 0;  ///< 0 once no process holds the socket, and the kernel then calls it root's.
};

/// Reads one end's address, and returns its family.
template <typename Get>
std::uint8_t ReadEnd(int socket, const Get& get, __be32* address, __be16& port) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } end{};
  socklen_t size = sizeof(end);
  if (get(socket, &end.any, &size) != 0) return AF_UNSPEC;
  const bool is_v4 = end.any.sa_family == AF_INET;
  is_v4 ? std::memcpy(address, &end.v4.sin_addr, sizeof(in_addr))
        : std::memcpy(address, &end.v6.sin6_addr, sizeof(in6_addr));
  port = is_v4 ? end.v4.sin_port : end.v6.sin6_port;
  return is_v4 ? AF_INET : AF_INET6;
}

std::optional<Owner> AskNetlink(const inet_diag_req_v2& wanted) {
  const Descriptor link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } question{{.nlmsg_len = sizeof(question), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST}, wanted};
  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } answer{};
  if (send(link.number(), &question, sizeof(question), 0) < 0 ||
      recv(link.number(), &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer)) {
    return std::nullopt;
  }
  // If it has no such connection, the kernel gives a socket that listens on its port.
  if (answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.body.id.idiag_dport != wanted.id.idiag_dport)
    return std::nullopt;
  return Owner{answer.body.idiag_uid, answer.body.idiag_inode};
}

/// Slower, but some kernels and sandboxes have no sock_diag.
std::optional<Owner> AskProc(const inet_diag_req_v2& wanted) {
  const bool is_v4 = wanted.sdiag_family == AF_INET;
  const auto spell = [is_v4](const __be32* address, __be16 port) {
    return fmt::format("{:08X}:{:04X}", fmt::join(address, address + (is_v4 ? 1 : 4), ""), ntohs(port));
  };
  const inet_diag_sockid& id = wanted.id;
  const std::string ends =
      fmt::format(": {} {} ", spell(id.idiag_src, id.idiag_sport), spell(id.idiag_dst, id.idiag_dport));
  std::ifstream table(is_v4 ? "/proc/net/tcp" : "/proc/net/tcp6");
  for (std::string line; std::getline(table, line);) {
    const std::size_t at = line.find(ends);
    if (at == std::string::npos) continue;
    std::istringstream fields(line.substr(at + ends.size()));
    std::string other;
    if (Owner owner; fields >> other >> other >> other >> other >> owner.user >> other >> owner.inode) return owner;
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> PeerUser(int socket) {
  inet_diag_req_v2 wanted{.sdiag_protocol = IPPROTO_TCP,
                          .idiag_states = ~0U,
                          .id = {.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
  wanted.sdiag_family = ReadEnd(socket, getpeername, wanted.id.idiag_src, wanted.id.idiag_sport);
  ReadEnd(socket, getsockname, wanted.id.idiag_dst, wanted.id.idiag_dport);
  if (wanted.sdiag_family == AF_UNSPEC) return std::nullopt;
  std::optional<Owner> owner = AskNetlink(wanted);
  if (!owner) owner = AskProc(wanted);
  return owner && owner->inode != 0 ? std::optional(owner->user) : std::nullopt;
}

}  // namespace dbsync::service::http
