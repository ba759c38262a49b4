#pragma once

#include <chrono>

#include "core/time.h"
#include "service/store/best_effort.h"
#include "service/store/store_database.h"
#include "transfer/sync.h"

namespace dbsync::service::store {

/// The engine's cache, kept in the store. A damaged value reads as missing.
class StoredMemory final : public Memory {
 public:
  /// An entry that no run has used for this long is removed. A monthly schedule stays within it.
  static constexpr std::chrono::days kExpiry{45};

  StoredMemory(StoreDatabase& database, BestEffort& best_effort, Clock clock);

  std::optional<std::string> Load(const std::string& key) override;
  void Save(const std::vector<std::pair<std::string, std::string>>& entries) override;

 private:
  StoreDatabase& database_;
  BestEffort& best_effort_;
  const Clock clock_;
};

}  // namespace dbsync::service::store
