#pragma once

#include <cstdint>
#include <string_view>

namespace dbsync::drivers::postgres {

/// What a little-endian server's `hashtext` and `uuid_hash` give: a variant of Bob Jenkins's lookup3. Hash indexes
/// and partitions are stored by it, so it does not change between versions.
std::uint32_t HashBytes(std::string_view bytes);

}  // namespace dbsync::drivers::postgres
