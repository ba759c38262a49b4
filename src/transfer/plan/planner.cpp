#include "transfer/plan/planner.h"

#include <map>
#include <set>

#include "core/error.h"
#include "transfer/plan/columns.h"
#include "transfer/plan/names.h"
#include "transfer/plan/partitions.h"
#include "transfer/support/strings.h"

namespace dbsync {
namespace {

using Tables = std::map<TableName, Table>;

Namespace Connect(Side& side, const Contract& contract, const Access& access, Crew& crew) {
  const Endpoint& endpoint = access.is_dest ? contract.dest : contract.source;
  side.database = OpenDatabase(endpoint, access);
  crew.Both(
      [&] { side.pool.emplace(*side.database, crew, (access.is_dest ? "dest " : "source ") + endpoint.Display()); },
      [&] { side.database->Prepare(); });
  SessionPool& pool = *side.pool;
  Listing listing =
      pool.Labelled([&] { return side.database->List(pool.main(), SchemasNamed(contract, access.is_dest)); });
  return {std::move(listing), pool.dialect().HasSchemas()};
}

Tables Describe(Side& side, const std::vector<TableName>& names) {
  Tables tables;
  for (Table& table : side.database->Describe(side.pool->main(), names)) tables[table.name] = std::move(table);
  return tables;
}

void LockDest(Side& dest, const std::vector<TableName>& names, const std::set<TableName>& present,
              const std::string& part) {
  dest.pool->main().Lock(names, part);
  for (const TableName& name : names) {
    // While the table is missing, its load resumes from the work table or replaces it.
    const TableName work = dest.database->WorkName(name);
    if (work != name && present.contains(work) && present.contains(name)) dest.pool->main().Discard(work);
  }
}

void CheckFilter(const Scope& scope, SessionPool& pool, const std::string& advice) {
  if (scope.filter.empty()) return;
  try {
    pool.Labelled([&] { pool.main().Describe("select 1 from " + pool.dialect().From(scope) + Where(scope.filter)); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    throw Error(error.kind(), "where: " + error.cause(), advice);
  }
}

}  // namespace

std::vector<TablePlan> Plan(const Contract& contract, const PlanRules& rules, Crew& crew, Side& source, Side& dest) {
  Namespace source_names;
  Namespace dest_names;
  crew.Both([&] { source_names = Connect(source, contract, {.stop = crew.stop()}, crew); },
            [&] {
              dest_names = Connect(dest, contract, {true, rules.write, contract.write_timeout, crew.stop()}, crew);
            });
  const std::vector<Pairing> pairings = PairTables(contract, source_names, dest_names);
  std::set<TableName> present;
  for (const Listing::Entry& entry : dest_names.listing.tables) present.insert(entry.name);
  std::vector<TableName> targets;
  for (const Pairing& pairing : pairings) {
    targets.push_back(pairing.dest);
    if (present.contains(pairing.dest)) dest.tables.push_back(pairing.dest);
    if (pairing.spec->query.empty() && !Contains(source.tables, pairing.source))
      source.tables.push_back(pairing.source);
  }

  // The lock comes first, or a run that waited for it would write an older state over a newer one.
  if (rules.write) dest.pool->Labelled([&] { LockDest(dest, targets, present, rules.lock_part); });
  Tables source_tables;
  Tables dest_tables;
  const auto read = [](Side& side, const std::vector<TableName>& names) {
    return side.pool->Labelled([&] {
      side.pool->main().BeginSnapshot(side.tables, {});
      return Describe(side, names);
    });
  };
  crew.Both([&] { source_tables = read(source, source.tables); }, [&] { dest_tables = read(dest, targets); });

  std::set<std::string> shared;
  for (const Pairing& pairing : pairings) shared.merge(TreatedColumns(*pairing.spec, source_tables[pairing.source]));
  std::vector<TablePlan> plans;
  for (const Pairing& pairing : pairings) {
    Labelled(pairing.label, [&] {
      Table table = pairing.spec->query.empty() ? source_tables[pairing.source]
                                                : DescribeQuery(pairing.spec->query, *source.pool);
      TablePlan& plan = plans.emplace_back(
          PlanColumns(pairing, std::move(table), std::move(dest_tables[pairing.dest]), shared, *source.pool));
      CheckFilter(plan.source, *source.pool, "It is SQL, as the source speaks it.");
      if (!plan.create)
        CheckFilter(plan.dest, *dest.pool,
                    "It also bounds what may be deleted. Where the destination needs other SQL, set destWhere.");
      NarrowToListedPartitions(plan, *source.pool, *dest.pool);
    });
  }
  DefineMissing(plans, *source.pool, dest.pool->dialect(), rules.definitions);
  return plans;
}

}  // namespace dbsync
