#include "service/store/cipher.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sys/file.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "core/error.h"
#include "service/store/private_file.h"

namespace dbsync::service::store {
namespace {

// Encrypted text is kEncrypted, a nonce, the tag and the text under AES-256-GCM. Other text follows kClear.
constexpr char kEncrypted = 'S';
constexpr char kClear = 'C';
constexpr int kKeySize = 32;
constexpr int kNonceSize = 12;
constexpr int kTagSize = 16;

using Context = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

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
Context Transform(std::string key, std::string& nonce, std::string& text, bool encrypt) {
  Context context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  Check(EVP_CipherInit_ex(context.get(), EVP_aes_256_gcm(), nullptr, Bytes(key), Bytes(nonce), encrypt ? 1 : 0));
  int written = 0;
  Check(EVP_CipherUpdate(context.get(), Bytes(text), &written, Bytes(text), static_cast<int>(text.size())));
  return context;
}

int Finish(const Context& context) {
  int written = 0;
  return EVP_CipherFinal_ex(context.get(), nullptr, &written);  // GCM has no last block to write.
}

Error WrongKey() {
  return {ErrorKind::kContract, "it was encrypted with another key",
          "Restore the store's key file or DBSYNC_STORE_KEY, or PUT the schedule again."};
}

}  // namespace

Cipher::Cipher(std::string secret, std::filesystem::path key_file)
    : secret_(std::move(secret)), key_file_(std::move(key_file)) {}

std::string Cipher::Encrypt(std::string_view text) {
  std::string body(text);
  if (!has_key()) return kClear + body;
  std::string nonce = RandomBytes(kNonceSize);
  std::string tag(kTagSize, '\0');
  const Context context = Transform(Key(), nonce, body, true);
  Check(Finish(context));
  Check(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()));
  return kEncrypted + nonce + tag + body;
}

std::string Cipher::Decrypt(std::string_view stored) {
  if (stored.starts_with(kClear)) return std::string(stored.substr(1));
  if (!has_key() || stored.size() < 1 + kNonceSize + kTagSize) throw WrongKey();
  std::string nonce(stored.substr(1, kNonceSize));
  std::string tag(stored.substr(1 + kNonceSize, kTagSize));
  std::string text(stored.substr(1 + kNonceSize + kTagSize));
  const Context context = Transform(Key(), nonce, text, false);
  Check(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()));
  if (Finish(context) != 1) throw WrongKey();
  return text;
}

std::string Cipher::Key() {
  const std::lock_guard lock(mutex_);
  if (key_.empty()) key_ = secret_.empty() ? ReadOrMakeKey(key_file_) : DeriveKey(secret_);
  return key_;
}

}  // namespace dbsync::service::store
