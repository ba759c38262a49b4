#pragma once

#include <optional>
#include <string>

#include "service/http/message.h"

namespace dbsync::service::http {

/// Decides from a request's head whether it may be served.
class Guard {
 public:
  /// With an empty token, only programs on this machine and the server's own page are served, and only those of
  /// root and of the server's own user may change anything.
  explicit Guard(std::string token) : token_(std::move(token)) {}

  /// The refusal, if there is one. `is_public` is for routes that hold no data, and need no token.
  std::optional<Response> Check(const Request& request, bool is_public) const;

 private:
  std::string token_;
};

}  // namespace dbsync::service::http
