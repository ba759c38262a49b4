#include "core/digest.h"

// OpenSSL 3's EVP calls allocate for each digest, which costs more than hashing a short row.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <xxhash.h>

#include <array>
#include <memory>

#include "core/buffer.h"
#include "core/error.h"

namespace dbsync {
namespace {

using DigestBytes = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

template <typename Context, auto Init, auto Update, auto Final>
std::uint64_t Prefix(std::string_view bytes) {
  Context context;
  DigestBytes digest;
  Init(&context);
  Update(&context, bytes.data(), bytes.size());
  Final(digest.data(), &context);
  return LoadBigEndian<std::uint64_t>(reinterpret_cast<const char*>(digest.data()));
}

}  // namespace

std::uint64_t FastHash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string Signature(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint64_t Sha1Prefix(std::string_view bytes) { return Prefix<SHA_CTX, SHA1_Init, SHA1_Update, SHA1_Final>(bytes); }

std::uint64_t Sha256Prefix(std::string_view bytes) {
  return Prefix<SHA256_CTX, SHA256_Init, SHA256_Update, SHA256_Final>(bytes);
}

std::string_view KeyedDigest(const std::string& key, std::string_view bytes) {
  thread_local const std::unique_ptr<HMAC_CTX, decltype(&HMAC_CTX_free)> context(HMAC_CTX_new(), HMAC_CTX_free);
  thread_local std::optional<std::string> loaded_key;
  thread_local DigestBytes digest;
  const bool started = loaded_key == key ? HMAC_Init_ex(context.get(), nullptr, 0, nullptr, nullptr) == 1
                                         : HMAC_Init_ex(context.get(), key.data(), static_cast<int>(key.size()),
                                                        EVP_sha256(), nullptr) == 1;
  if (!started || HMAC_Update(context.get(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()) != 1 ||
      HMAC_Final(context.get(), digest.data(), nullptr) != 1) {
    throw Error(ErrorKind::kConnection, "OpenSSL could not compute HMAC-SHA256");
  }
  loaded_key = key;
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

}  // namespace dbsync
