#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace dbsync::service::store {

/// Encrypts what the store must keep but not disclose: contracts sent by PUT, and the URLs of hooks.
/// The key is never in the store. Any thread may call any method.
class Cipher {
 public:
  /// The key comes from `secret`, else from `key_file`, which is made on first use. With neither, text is kept as it
  /// is, and callers must keep passwords out of it.
  Cipher(std::string secret, std::filesystem::path key_file);

  bool has_key() const { return !secret_.empty() || !key_file_.empty(); }

  std::string Encrypt(std::string_view text);

  /// Throws a contract error if the text was encrypted with another key, or is damaged.
  std::string Decrypt(std::string_view stored);

 private:
  std::string Key();

  const std::string secret_;
  const std::filesystem::path key_file_;
  std::mutex mutex_;
  std::string key_;  // Guarded by mutex_. Empty until it is needed.
};

}  // namespace dbsync::service::store
