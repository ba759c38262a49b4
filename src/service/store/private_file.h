#pragma once

#include <filesystem>

namespace dbsync {

/// An open file that, if it had to be created, only its owner can read. Missing folders are made likewise.
class PrivateFile {
 public:
  /// Throws a connection error.
  explicit PrivateFile(const std::filesystem::path& path);
  ~PrivateFile();
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace dbsync
