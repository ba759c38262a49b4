#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/endpoint.h"

namespace dbsync::endpoint {

using UrlOptions = std::vector<std::pair<std::string, std::string>>;

/// Reads `[user[:password]@][host[:port],...][/database][?key=value&...]`, which follows a URL's `://`.
///
/// RFC 3986 parsers refuse lists of hosts, and passwords that were pasted in without escapes. Both work here.
/// Like all functions below, it throws a contract error that repeats no value.
Endpoint ParseServerUrl(Engine engine, std::string_view rest);

/// Sets the host and port from `host[:port]`, `[ipv6][:port]` or a list of them. False if `hosts` is none of these.
bool SetHosts(Endpoint& endpoint, std::string_view hosts);

/// Decodes `key=value&...`.
UrlOptions SplitUrlOptions(std::string_view query);

}  // namespace dbsync::endpoint
