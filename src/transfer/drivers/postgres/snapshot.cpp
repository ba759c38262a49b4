#include "transfer/drivers/postgres/snapshot.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/postgres/dialect.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::postgres {
namespace {

constexpr std::string_view kHeld =
    "(select distinct relation from pg_lock_status() where pid = pg_backend_pid() and relation >= 16384) held";

/// The functions see the newest catalog, and the tables the snapshot's. A row of those whose `xmax` has committed was
/// changed since: that tells of ATTACH, DETACH and INHERIT, a replaced view, and schemas that were swapped and swapped
/// back. A GRANT changes a schema's row too, so that counts only for two schemas that have a table of one name.
constexpr std::string_view kChanged = R"(
with used as (
  select relation, identity, relname, n.xmax <> '0' schema_changed,
         (quote_ident(nspname), quote_ident(relname), relfilenode) is distinct from
         (schema, name, coalesce(pg_relation_filenode(relation), 0)) differs
  from {} cross join pg_identify_object('pg_class'::regclass, relation, 0)
    left join pg_class c on c.oid = relation left join pg_namespace n on n.oid = relnamespace
  where type in ('table', 'view', 'materialized view', 'foreign table')),
part(identity, ender) as (
  select identity, a.xmax from used join pg_attribute a on attrelid = relation and attnum > 0
  union all select identity, i.xmax from used join pg_inherits i on inhparent = relation
  union all select identity, r.xmax from used join pg_rewrite r on ev_class = relation
  union all select identity, n.xmax from used join pg_class c using (relname) join pg_namespace n on n.oid = c.relnamespace
  where schema_changed and c.oid <> relation)
select identity from used where differs
union all select identity from part, txid_current_snapshot() s,
  lateral (select txid_snapshot_xmax(s) + age((txid_snapshot_xmax(s) % 4294967296)::text::xid) - age(ender)) x(id)
where ender <> '0' and case when id >= txid_snapshot_xmin(s) then txid_status(id) = 'committed' end
limit 1)";

/// A snapshot ends after the last transaction that has finished; `age` counts on to the last that has begun to write.
/// The others have only virtual ids.
constexpr const char* kOpen = R"(
select txid_snapshot_xmin(s), ids, txid_snapshot_xmax(s) + age((txid_snapshot_xmax(s) % 4294967296)::text::xid)
from txid_current_snapshot() s, (
  select string_agg(virtualxid, ' ') from pg_lock_status() join pg_stat_get_activity(null) using (pid)
  where virtualxid = virtualtransaction and pid <> pg_backend_pid() and usesysid is not null
    and datid = (select oid from pg_database where datname = current_database())) x(ids))";

}  // namespace

std::vector<TableName> FindRelations(Connection& connection, const std::vector<std::string>& queries) {
  std::vector<TableName> relations;
  if (queries.empty()) return relations;
  connection.Begin("");
  const auto find = [&] {
    for (const std::string& query : queries) connection.Parse(query);
    const std::string sql = fmt::format(
        "select nspname, relname from {} join pg_class c on c.oid = relation join pg_namespace n on n.oid = "
        "relnamespace",
        kHeld);
    for (const TextRow& row : connection.Run(sql)) relations.push_back({row[0], row[1]});
  };
  TryExecute(find);
  connection.Rollback();
  return relations;
}

void CheckRelations(const TextQuery& query) {
  for (const TextRow& row : query(fmt::format(kChanged, kHeld))) {
    throw Error(ErrorKind::kTransient, row[0] + " was replaced, emptied, attached or altered while the run was reading",
                "Nothing was changed. Run again when that is over.");
  }
}

std::string IdentifyTables(const TextQuery& query, const std::vector<TableName>& tables) {
  // The version of the schema's row tells of one that was swapped and swapped back.
  return query(fmt::format("select string_agg(concat(to_regclass(format('%I.%I', s, t))::oid, ':', pg_namespace.xmin),"
                           " ' ' order by n) from {} with ordinality w(s, t, n) left join pg_namespace on nspname = s",
                           NameRows(tables)))
      .at(0)[0];
}

std::string OpenTransactions::Query() { return kOpen; }

OpenTransactions::OpenTransactions(TextQuery query, const TextRow& before, const TextRow& after)
    : query_(std::move(query)), oldest_(after.Number(0)), next_(after.Number(2)) {
  const std::string ids = before[1] + " " + after[1];
  for (const std::string_view id : text::Split(ids, ' ')) virtual_ids_.emplace(id);
  virtual_ids_.erase("");
}

OpenTransactions OpenTransactions::On(TextQuery query) const {
  OpenTransactions copy = *this;
  copy.query_ = std::move(query);
  return copy;
}

// The rows of a standby and of a subscriber come from transactions on another server.
bool OpenTransactions::AreAllVisible() {
  return !query_("select pg_is_in_recovery() or exists (select from pg_subscription_rel)").at(0).Flag(0);
}

std::string OpenTransactions::Encode() { return fmt::format("{} {}", next_, Join(virtual_ids_, " ")); }

bool OpenTransactions::HaveEnded(const std::string& writers, const Scope& /*scope*/, const Column& /*cursor*/,
                                 const std::string& /*window*/) {
  const std::vector<std::string_view> words = text::Split(writers, ' ');
  return oldest_ >= text::ToInteger(words.front()).value_or(0) &&
         std::ranges::none_of(words, [&](std::string_view id) { return virtual_ids_.contains(std::string(id)); });
}

}  // namespace dbsync::drivers::postgres
