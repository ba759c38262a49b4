#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dbsync {

/// XXH3: the choice wherever no server has to compute the same.
std::uint64_t FastHash(std::string_view bytes, std::uint64_t seed = 0);

/// 128 bits of XXH3 in hex.
std::string Signature(std::string_view bytes);

/// The first eight bytes of a digest, as a big-endian number.
std::uint64_t Sha1Prefix(std::string_view bytes);
std::uint64_t Sha256Prefix(std::string_view bytes);

/// The 32 bytes of HMAC-SHA256. They last until this thread's next call.
std::string_view KeyedDigest(const std::string& key, std::string_view bytes);

}  // namespace dbsync
