#pragma once

#include <string>
#include <string_view>

#include "core/endpoint.h"

namespace dbsync::endpoint {

/// Sets one option of a PostgreSQL or MySQL endpoint, or the field that it names (`host`, `password`...).
/// Like all functions below, it throws a contract error that repeats no value.
void SetOption(Endpoint& endpoint, std::string_view key, const std::string& value);

/// Call it after the last `SetOption`. Checks the options, and applies what they imply together.
void CheckServer(Endpoint& endpoint);

/// Reads libpq's `key=value key='a value'` form.
Endpoint ParsePostgresKeywords(const std::string& keywords);

}  // namespace dbsync::endpoint
