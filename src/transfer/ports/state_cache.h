#pragma once

#include <thread>

#include "transfer/model/options.h"

namespace dbsync::inline ports {

/// What earlier runs left in the store, and what this one will leave. Any thread may load.
class StateCache {
 public:
  /// Without `memory` it is empty, and keeps nothing.
  explicit StateCache(Memory* memory) : memory_(memory) {}

  bool HasStore() const { return memory_ != nullptr; }
  std::optional<std::string> Load(const std::string& key) const {
    return HasStore() ? memory_->Load(key) : std::nullopt;
  }

  /// Holds back an entry that is true only once the run has committed.
  void Stage(std::string key, std::string value) { staged_.emplace_back(std::move(key), std::move(value)); }

  void SaveStaged() {
    saver_ = {};
    if (HasStore() && !staged_.empty()) memory_->Save(staged_);
  }

  /// Saves an entry that is true already, while the run goes on. It needs a store.
  void SaveCheckpoint(const std::string& key, std::string value) {
    saver_ = {};
    saver_ = std::jthread([this, key, value = std::move(value)] { memory_->Save({{key, value}}); });
  }

 private:
  Memory* memory_;
  MemoryEntries staged_;
  std::jthread saver_;
};

}  // namespace dbsync::inline ports
