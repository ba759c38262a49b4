#pragma once

#include <filesystem>
#include <string>

#include "core/endpoint.h"

namespace dbsync::parser {

/// Reads the connection string of the Go driver named `driver`. Throws a contract error that repeats no value.
Endpoint ParseGoDescriptor(const std::string& driver, const std::string& descriptor, const std::filesystem::path& base);

}  // namespace dbsync::parser
