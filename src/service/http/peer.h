#pragma once

#include <sys/types.h>

#include <optional>

namespace dbsync::service::http {

/// The user who owns the other end of a TCP connection. Nullopt if that end is on another machine or is closed, or
/// if the kernel does not tell.
std::optional<uid_t> PeerUser(int socket);

}  // namespace dbsync::service::http
