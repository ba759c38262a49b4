#include "transfer/plan/planner.h"

#include "core/strings.h"
#include "transfer/plan/columns.h"
#include "transfer/plan/inheritance.h"
#include "transfer/plan/key_hashing.h"
#include "transfer/plan/masks.h"
#include "transfer/plan/partitions.h"

namespace dbsync::plan {
namespace {

void Connect(Side& side, const Contract& contract, const PlanRules& rules, bool is_dest, TaskGroup& tasks) {
  const Endpoint& endpoint = is_dest ? contract.dest : contract.source;
  const Access access =
      is_dest ? Access{true, rules.write, contract.write_timeout, tasks.stop()} : Access{.stop = tasks.stop()};
  SessionPool& pool = side.pool.emplace(DriverFor(endpoint, rules.drivers).open(endpoint, access), endpoint, tasks,
                                        is_dest ? "dest" : "source");
  side.names.listing = pool.Labelled([&] { return pool.main().catalog().List(SchemasNamed(contract, is_dest)); });
  side.names.name_limit = pool.dialect().traits().name_limit;
  side.names.has_schemas = pool.dialect().traits().has_schemas;
}

void LockDest(Side& dest, const std::vector<Pairing>& pairings, const std::string& part) {
  LockRequest request{.part = part};
  for (const Pairing& pairing : pairings) {
    const TableSpec& spec = pairing.spec;
    request.tables.push_back(pairing.dest);
    if (spec.mode == Mode::kMirror) request.deleting.push_back(pairing.dest);
    if (spec.mode != Mode::kMirror || !spec.dest_where.value_or(spec.where).empty())
      request.keeping.push_back(pairing.dest);
  }
  dest.pool->main().Lock(request);
  const std::set<TableName> present = dest.names.Tables();
  for (const TableName& name : dest.tables) {
    // While the table is missing, its load resumes from the work table or replaces it.
    const TableName work = dest.pool->database().WorkName(name);
    if (work != name && present.contains(work)) dest.pool->main().loader().Discard(work);
  }
}

bool HasSubquery(const std::string& sql) { return RefersTo(sql, "select") || RefersTo(sql, "table"); }

/// The contract's SQL for the source that may read other tables than those which it names, as whole queries.
std::vector<std::string> SourceQueries(const std::vector<Pairing>& pairings, const Dialect& dialect) {
  std::vector<std::string> queries;
  for (const Pairing& pairing : pairings) {
    const TableSpec& spec = pairing.spec;
    const std::string from = dialect.From(
        {.table = {.name = pairing.source, .query = spec.query}, .alias = ChooseAlias(spec, pairing.source)});
    if (!spec.query.empty()) queries.push_back("select 1 from " + from);
    if (!spec.partition.source_query.empty()) queries.push_back(spec.partition.source_query);
    if (HasSubquery(spec.where)) queries.push_back("select 1 from " + from + Where(spec.where));
    for (const auto& [name, sql] : spec.transform) {
      if (HasSubquery(sql)) queries.push_back("select " + AllOf({sql}) + " from " + from);
    }
  }
  return queries;
}

/// Takes both snapshots, and reads the definitions inside them.
std::vector<DescribedPair> DescribePairs(std::vector<Pairing> pairings, TaskGroup& tasks, Side& source, Side& dest) {
  std::vector<TableName> targets;
  for (const Pairing& pairing : pairings) targets.push_back(pairing.dest);
  // The destination comes first, so that the source is not held while it blocks.
  dest.snapshot.emplace(*dest.pool, dest.tables, std::vector<std::string>());
  std::map<TableName, Table> source_tables;
  std::vector<Table> dest_tables;
  tasks.Both(
      [&] {
        SessionPool& pool = *source.pool;
        source.queries = SourceQueries(pairings, pool.dialect());
        source.snapshot.emplace(pool, source.tables, source.queries);
        for (Table& table : source.Describe(source.tables)) source_tables[table.name] = std::move(table);
      },
      [&] { dest_tables = dest.Describe(targets); });
  std::vector<DescribedPair> pairs;
  for (Pairing& pairing : pairings) {
    Table table;
    Labelled(pairing.label, [&] {
      const std::string& query = pairing.spec.query;
      table = query.empty() ? source_tables[pairing.source] : DescribeQuery(query, *source.pool);
      if (table.columns.empty())
        throw Error(ErrorKind::kData, "the source's table has no columns that its user may read");
    });
    pairs.push_back({std::move(pairing), std::move(table), std::move(dest_tables[pairs.size()])});
  }
  return pairs;
}

/// A query has a snapshot only if all that it reads has one.
void CheckTransactional(Scope& scope, Side& side) {
  SessionPool& pool = *side.pool;
  const std::string select = pool.dialect().Select(scope, scope.columns, "");
  const bool reads_more = !scope.table.query.empty() || HasSubquery(select.substr(std::string_view("select").size()));
  if (reads_more && !pool.Labelled([&] { return side.snapshot->Of(pool.main()).Covers(select); }))
    scope.table.transactional = false;
}

void HideValues(const std::vector<TablePlan>& plans, Side& source, Side& dest) {
  const auto redactor = std::make_shared<Redactor>();
  for (const TablePlan& plan : plans) {
    redactor->Allow(plan.source.table);
    redactor->Allow(plan.dest.table);
  }
  source.pool->HideValues(redactor);
  dest.pool->HideValues(redactor);
}

void CheckFilter(const Scope& scope, SessionPool& pool, const std::string& advice) {
  if (scope.filter.empty()) return;
  try {
    pool.Labelled([&] {
      pool.main().catalog().DescribeQuery("select 1 from " + pool.dialect().From(scope) + Where(scope.filter));
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    throw Error(error.kind(), "where: " + error.cause(), advice);
  }
}

void CheckSkippedTriggers(const std::vector<TablePlan>& plans, SessionPool& dest) {
  for (const TablePlan& plan : plans) {
    if (plan.spec->triggers == Triggers::kFire || plan.create || !plan.dest.table.has_triggers) continue;
    if (const auto why = dest.Labelled([&] { return dest.main().catalog().WhyTriggersMustFire(plan.dest.table); }))
      throw Error(ErrorKind::kData, plan.label + ": its triggers in the destination cannot be skipped: " + why->cause,
                  why->advice);
  }
}

std::optional<CursorColumn> ChooseCursor(TablePlan& plan, Side& source) {
  const TableSpec& spec = *plan.spec;
  SessionPool& pool = *source.pool;
  const Column column = ResolveColumn(plan.source, spec.source_pseudo_columns, spec.cursor, pool);
  if (plan.key_size() == 0)
    throw Error(ErrorKind::kData, "a cursor needs a key, to tell a changed row from a new one", "Set idColumns.");
  const bool is_masked = std::ranges::any_of(spec.mask, [&](const auto& entry) {
    return entry.second.kind != Mask::Kind::kKeep && (entry.first == column.name || RefersTo(column.sql, entry.first));
  });
  OpenWriters* writers = source.snapshot->Of(pool.main()).open_writers();
  if (spec.cursor_overlap || is_masked ||
      (writers != nullptr && pool.Labelled([&] { return writers->AreAllVisible(); })))
    return CursorColumn{column, is_masked};
  plan.warnings.push_back(
      plan.label +
      ": the cursor is not used, since this source does not show all open transactions. Set cursorOverlap to outlast "
      "them, or on a MySQL primary grant PROCESS");
  return std::nullopt;
}

/// Decides how the table's rows are chosen and split among threads.
void PlanReading(TablePlan& plan, const PlanRules& rules, Side& source, const Dialect& dest) {
  plan.deletes = plan.spec->mode == Mode::kMirror && (plan.spec->cursor.empty() || rules.full);
  plan.threads = rules.threads ? rules.threads : plan.spec->threads;
  plan.hashing = ChooseKeyHashing(plan, source.pool->dialect(), dest);
  if (!plan.spec->cursor.empty()) plan.cursor = ChooseCursor(plan, source);
  plan.shard = rules.shard;
  if (plan.shard.count == 1) return;
  if (plan.hashing.terms.empty()) {
    throw Error(ErrorKind::kData, "--shard needs a key column that both sides can hash the same way, and ODBC has none",
                "Use native drivers, and idColumns of an integer, text, uuid, bytes or date type.");
  }
  BucketSet own(static_cast<std::size_t>(plan.shard.count));
  own[static_cast<std::size_t>(plan.shard.index)] = true;
  plan.shard_rows = {source.pool->dialect().RowsInBuckets(plan.source, plan.hashing, own),
                     dest.RowsInBuckets(plan.dest, plan.hashing, own)};
}

}  // namespace

std::vector<Table> Side::Describe(const std::vector<TableName>& wanted) {
  return pool->Labelled([&] { return pool->main().catalog().DescribeTables(wanted); });
}

std::vector<TablePlan> Plan(const Contract& contract, const PlanRules& rules, TaskGroup& tasks, Side& source,
                            Side& dest) {
  tasks.Both([&] { Connect(source, contract, rules, false, tasks); },
             [&] { Connect(dest, contract, rules, true, tasks); });
  std::vector<Pairing> pairings = PairTables(contract, source.names, dest.names);
  const std::set<TableName> present = dest.names.Tables();
  for (const Pairing& pairing : pairings) {
    if (present.contains(pairing.dest)) dest.tables.push_back(pairing.dest);
    if (pairing.spec.query.empty() && !Contains(source.tables, pairing.source)) source.tables.push_back(pairing.source);
  }
  // The lock comes first, or a run that waited for it would write an older state over a newer one.
  if (rules.write) dest.pool->Labelled([&] { LockDest(dest, pairings, rules.lock_part); });

  std::vector<DescribedPair> pairs = DescribePairs(std::move(pairings), tasks, source, dest);
  const DescribeTables describe = [&](const std::vector<TableName>& names) { return source.Describe(names); };
  const DescribeTables describe_dest = [&](const std::vector<TableName>& names) { return dest.Describe(names); };
  CheckSyncedPartitions(pairs);
  CheckExcludedPartitions(pairs, &DescribedPair::source, contract, source.names, describe);
  CheckExcludedPartitions(pairs, &DescribedPair::dest, contract, dest.names, describe_dest);
  SeparateDescendants(pairs, contract, source.names, source.pool->dialect(), dest.pool->dialect());
  AddKeysOfDescendants(pairs, describe_dest);
  ResolveMasks(pairs, contract, source.names, describe);

  std::set<std::string> shared;
  for (const DescribedPair& pair : pairs) shared.merge(TransformedColumns(pair));
  std::vector<TablePlan> plans;
  for (DescribedPair& pair : pairs) {
    Labelled(std::string(pair.pairing.label), [&] {
      TablePlan& plan = plans.emplace_back(PlanColumns(std::move(pair), shared, *source.pool, *dest.pool));
      CheckFilter(plan.source, *source.pool, "It must be SQL in the source's dialect.");
      if (!plan.create)
        CheckFilter(plan.dest, *dest.pool,
                    "It also bounds what may be deleted. Where the destination needs other SQL, set destWhere.");
      CheckTransactional(plan.source, source);
    });
  }
  CheckFilterColumns(plans);
  CheckRuleNames(plans);
  CheckSkippedTriggers(plans, *dest.pool);
  // From here on rows are read.
  if (HasMasks(contract)) HideValues(plans, source, dest);
  for (TablePlan& plan : plans) Labelled(plan.label, [&] { NarrowToListedPartitions(plan, *source.pool, *dest.pool); });
  schema::DefineMissing(plans, *source.pool, *dest.pool, rules.definitions);
  for (TablePlan& plan : plans) {
    Labelled(plan.label, [&] {
      KeepJsonTypes(plan, *source.pool, *dest.pool);
      PlanReading(plan, rules, source, dest.pool->dialect());
    });
    plan.mask_key = contract.mask_key;
  }
  return plans;
}

}  // namespace dbsync::plan
