#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dbsync::service::support {

struct HttpCall {
  std::string url;
  std::vector<std::string> headers;  ///< As "Name: value".
  std::optional<std::string> body;   ///< With one the call is a POST, and the answer's body is dropped.
  std::chrono::seconds timeout{10};
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};

/// Makes one HTTP or HTTPS request, and follows no redirect. Throws a connection error that does not hold the URL.
HttpAnswer Fetch(const HttpCall& call, const std::stop_token& stop = {});

/// Text as one segment of a URL's path.
std::string EscapeForUrl(const std::string& text);

}  // namespace dbsync::service::support
