#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "transfer/model/table_plan.h"
#include "transfer/plan/names.h"
#include "transfer/ports/session_pool.h"
#include "transfer/schema/definitions.h"

namespace dbsync::plan {

/// One database and the run's sessions on it.
struct Side {
  std::optional<SessionPool> pool;
  std::optional<PoolSnapshot> snapshot;
  std::vector<TableName> tables;     ///< Those of the contract that exist.
  std::vector<std::string> queries;  ///< The contract's SQL that may read other tables.
  Namespace names;

  std::vector<Table> Describe(const std::vector<TableName>& wanted);
};

inline Sides SidesOf(Side& source, Side& dest) { return {*source.pool, *dest.pool, source.pool->tasks()}; }

struct PlanRules {
  std::span<const Driver> drivers;
  bool write = false;
  std::string lock_part;  ///< See `LockRequest::part`.
  schema::DefinitionRules definitions;
  bool full = false;
  Shard shard;
  std::optional<int> threads;
};

/// Connects both sides, locks the destination's tables if it is to write, takes a snapshot of each side, and plans
/// every table. It refuses now what would fail later, and changes nothing but leftover work tables.
std::vector<TablePlan> Plan(const Contract& contract, const PlanRules& rules, TaskGroup& tasks, Side& source,
                            Side& dest);

}  // namespace dbsync::plan
