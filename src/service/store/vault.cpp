#include "service/store/vault.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sys/file.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "core/error.h"
#include "service/store/private_file.h"

namespace dbsync {
namespace {

// Sealed text is kSealed, a nonce, the tag and the text under AES-256-GCM. Other text follows kClear.
constexpr char kSealed = 'S';
constexpr char kClear = 'C';
constexpr int kKeySize = 32;
constexpr int kNonceSize = 12;
constexpr int kTagSize = 16;

using Cipher = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

void Check(int result) {
  if (result != 1) throw Error(ErrorKind::kConnection, "OpenSSL could not encrypt");
}

std::string RandomBytes(int count) {
  std::string bytes(count, '\0');
  Check(RAND_bytes(Bytes(bytes), count));
  return bytes;
}

std::string DeriveKey(const std::string& secret) {
  constexpr int kRounds = 200'000;
  std::string salt = "dbsync store";
  std::string key(kKeySize, '\0');
  Check(PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), Bytes(salt), static_cast<int>(salt.size()),
                          kRounds, EVP_sha256(), kKeySize, Bytes(key)));
  return key;
}

std::string ReadOrMakeKey(const std::filesystem::path& path) {
  const PrivateFile file(path);
  flock(file.descriptor(), LOCK_EX);  // Of two processes that start together, the first makes the key.
  std::string key(kKeySize, '\0');
  if (read(file.descriptor(), key.data(), kKeySize) == kKeySize) return key;
  key = RandomBytes(kKeySize);
  if (pwrite(file.descriptor(), key.data(), kKeySize, 0) != kKeySize || fsync(file.descriptor()) != 0) {
    throw Error(ErrorKind::kConnection, "cannot write the key file " + path.string());
  }
  return key;
}

// Encrypts or decrypts `text` in place. The caller deals with the tag.
Cipher Transform(std::string key, std::string& nonce, std::string& text, bool encrypt) {
  Cipher cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  Check(EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, Bytes(key), Bytes(nonce), encrypt ? 1 : 0));
  int written = 0;
  Check(EVP_CipherUpdate(cipher.get(), Bytes(text), &written, Bytes(text), static_cast<int>(text.size())));
  return cipher;
}

int Finish(const Cipher& cipher) {
  int written = 0;
  return EVP_CipherFinal_ex(cipher.get(), nullptr, &written);  // GCM has no last block to write.
}

Error WrongKey() {
  return {ErrorKind::kContract, "it was stored under another key",
          "Restore the store's key file or DBSYNC_STORE_KEY, or PUT the schedule again."};
}

}  // namespace

Vault::Vault(std::string secret, std::filesystem::path key_file)
    : secret_(std::move(secret)), key_file_(std::move(key_file)) {}

std::string Vault::Seal(std::string_view text) {
  std::string body(text);
  if (!has_key()) return kClear + body;
  std::string nonce = RandomBytes(kNonceSize);
  std::string tag(kTagSize, '\0');
  const Cipher cipher = Transform(Key(), nonce, body, true);
  Check(Finish(cipher));
  Check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()));
  return kSealed + nonce + tag + body;
}

std::string Vault::Open(std::string_view sealed) {
  if (sealed.starts_with(kClear)) return std::string(sealed.substr(1));
  if (!has_key() || sealed.size() < 1 + kNonceSize + kTagSize) throw WrongKey();
  std::string nonce(sealed.substr(1, kNonceSize));
  std::string tag(sealed.substr(1 + kNonceSize, kTagSize));
  std::string text(sealed.substr(1 + kNonceSize + kTagSize));
  const Cipher cipher = Transform(Key(), nonce, text, false);
  Check(EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()));
  if (Finish(cipher) != 1) throw WrongKey();
  return text;
}

std::string Vault::Key() {
  const std::lock_guard lock(mutex_);
  if (key_.empty()) key_ = secret_.empty() ? ReadOrMakeKey(key_file_) : DeriveKey(secret_);
  return key_;
}

}  // namespace dbsync
