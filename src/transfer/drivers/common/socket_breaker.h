#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <functional>
#include <stop_token>

#include "core/descriptor.h"

namespace dbsync::drivers {

/// Shuts a library's socket on a stop, which ends any blocking call on it, also when the server is frozen.
class SocketBreaker {
 public:
  /// Works on a copy of `socket`, as the library may close its own, and another file then get that number.
  SocketBreaker(int socket, const std::stop_token& stop)
      : socket_(fcntl(socket, F_DUPFD_CLOEXEC, 0)), on_stop_(stop, [this] { Break(); }) {}

  void Break() const { shutdown(socket_.number(), SHUT_RDWR); }
  int socket() const { return socket_.number(); }

 private:
  Descriptor socket_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace dbsync::drivers
