#pragma once

#include <filesystem>

#include "core/descriptor.h"

namespace dbsync::service::store {

/// An open file that, if it had to be created, only its owner can read. Missing folders are made likewise.
class PrivateFile {
 public:
  /// Throws a connection error.
  explicit PrivateFile(const std::filesystem::path& path);

  int descriptor() const { return descriptor_.number(); }

 private:
  Descriptor descriptor_;
};

}  // namespace dbsync::service::store
