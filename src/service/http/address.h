#pragma once

#include <string>
#include <string_view>

namespace dbsync::service::http {

struct Address {
  std::string host;  ///< IPv6 without brackets.
  std::string port;
};

/// Splits "host", "host:port" or "[v6]:port". What is not given is empty.
Address SplitAddress(std::string_view text);

/// Whether `host` is "localhost" or a loopback address. It asks no resolver, whose answer another site could choose.
bool IsLoopback(const std::string& host);

}  // namespace dbsync::service::http
