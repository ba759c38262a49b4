#include "transfer/model/table_plan.h"

#include <thread>

namespace dbsync::inline model {

bool TablePlan::KeyIsTrusted() const {
  return key_size() > 0 && source.KeyIsUnique() &&
         std::count(masks.begin(), masks.begin() + std::ssize(source.Key()), nullptr) == std::ssize(source.Key());
}

std::size_t TablePlan::Threads(std::size_t wish) const {
  static const std::size_t cores = std::thread::hardware_concurrency();
  return threads ? static_cast<std::size_t>(*threads) : std::clamp<std::size_t>(std::max(cores, wish), 2, 8);
}

bool TablePlan::IsLarge() const {
  return Bytes() >= kLargeTableBytes || !source.table.stored ||
         (spec->chunk_size && *spec->chunk_size < source.table.rows);
}

}  // namespace dbsync::inline model
