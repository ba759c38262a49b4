#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "service/jobs/registry.h"
#include "service/store/run_table.h"
#include "service/store/store.h"

namespace dbsync {

/// The jobs of all processes that share the store. This one's come from the Registry, with live counts and no call
/// to the store; the others' are as they last published them. Shards show as one job. Any thread may call any method.
class JobBoard {
 public:
  using RunPtr = std::shared_ptr<const RunRecord>;
  using Items = run_table::Items;

  JobBoard(const Registry& registry, Store& store) : registry_(registry), store_(store) {}

  /// The live or else the last run of `id`; null if it has none.
  RunPtr Current(const std::string& id, Items items) const;

  /// The live jobs, oldest first, then the last runs of up to `recent` other ids, newest first.
  std::vector<RunPtr> List(std::int64_t recent, Items items) const;

  /// Returns false if `id` has no live run.
  bool Cancel(const std::string& id) const;

 private:
  const Registry& registry_;
  Store& store_;
};

}  // namespace dbsync
