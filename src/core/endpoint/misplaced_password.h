#pragma once

#include <string_view>

#include "core/endpoint.h"

// Only a URL's password is kept secret. Its other parts are shown, by dbsync and in servers' errors, so a typo that
// puts the password into one of them must be refused.

namespace dbsync::endpoint {

/// True if `text`, which should be one name or value, holds `password=`, a further `&key=` or `user:password@`.
bool MayHoldPassword(std::string_view text);

/// Throws a contract error that names the `part` of the URL, and repeats nothing of it.
[[noreturn]] void RefuseMisplacedPassword(std::string_view part);

/// Throws that error if a part of the endpoint that is no secret may hold one.
void CheckPasswordIsInPlace(const Endpoint& endpoint);

}  // namespace dbsync::endpoint
