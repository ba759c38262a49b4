#include "transfer/drivers/postgres/grants.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "transfer/drivers/postgres/catalog_sql.h"
#include "transfer/drivers/postgres/dialect.h"

namespace dbsync::drivers::postgres {
namespace {

/// Grants on columns will do, but LOCK TABLE needs a right to write on the whole table, which DELETE then is. A
/// sequence is moved past the values that are copied, and asked for those that are not.
constexpr std::string_view kLacking = R"(
with need(s, t, privileges, columns, creates, alters) as (
  values {} union all
  select name[1], null, null, null, true, false from unnest({}::text[]) spelled, parse_ident(spelled, false) name
  where not exists (select from pg_type join pg_namespace n on n.oid = typnamespace where nspname = name[1] and typname = name[2])),
found as (
  select need.*, n.oid nsp, c.oid rel, relowner from need left join pg_namespace n on nspname = s
    left join pg_class c on relnamespace = n.oid and relname = t and not creates),
lack(step, head) as (
  select 1, format('GRANT %s ON DATABASE %I', p, current_database())
  from found, unnest(array[case when creates and nsp is null then 'CREATE' end,
                           case when 'UPDATE' = any(privileges) then 'TEMPORARY' end]) p
  where not has_database_privilege(current_database(), p)
  union select 2, format('GRANT %s ON SCHEMA %I', p, s)
  from found, unnest(array['USAGE', case when creates then 'CREATE' end]) p where not has_schema_privilege(nsp, p)
  union select 3, format('GRANT %s ON %I.%I', string_agg(p, ', '), s, t) from found, unnest(privileges) p
  where not has_table_privilege(rel, p) and case
    when p = 'DELETE' or (p in ('INSERT', 'UPDATE') and not has_table_privilege(rel, 'delete')) then true
    else not has_any_column_privilege(rel, p) or exists (
      select from pg_attribute where attrelid = rel and attname = any(columns) and not has_column_privilege(rel, attnum, p)) end
  group by s, t
  union select 4, format('GRANT %s ON SEQUENCE %s', string_agg(distinct p, ', '), seqrelid::regclass)
  from found join pg_attribute on attrelid = rel, lateral ({}) q, unnest(
    case when attname = any(columns) then array['SELECT', 'UPDATE'] when attidentity = '' then array['USAGE'] end) p
  where 'INSERT' = any(privileges) and not has_sequence_privilege(seqrelid, p) group by seqrelid
  union select 5, format('ALTER TABLE %I.%I OWNER', s, t) from found where alters and not pg_has_role(relowner, 'usage'))
select step, format('%s TO %I', head, current_user) from lack
union select 6, format('ALTER ROLE %I BYPASSRLS', current_user) from found
where 'SELECT' = any(privileges) and row_security_active(rel) order by 1, 2)";

std::string Need(const TableName& table, const std::vector<std::string>& privileges,
                 const std::vector<std::string>& columns, const TableUse& use) {
  return fmt::format("({}, {}, {}::text[], {}::name[], {}, {})", QuoteText(table.schema), QuoteText(table.name),
                     TextArray(privileges), TextArray(columns), use.create, use.add_columns);
}

std::string NeedOf(const TableUse& use) {
  std::vector<std::string> privileges;
  if (!use.create) {
    privileges.emplace_back("SELECT");
    if (use.insert) privileges.emplace_back("INSERT");
    if (use.update || use.remove) privileges.emplace_back("UPDATE");  // SELECT FOR UPDATE needs it too.
    if (use.remove) privileges.emplace_back("DELETE");
  }
  std::vector<std::string> columns;
  for (const Column& column : use.scope->columns) {
    if (column.sql.empty()) columns.push_back(column.name);
  }
  return Need(use.scope->table.name, privileges, columns, use);
}

/// Only the server knows what the contract's own SQL reads, and it checks the rights when a query starts.
void TryOwnSql(Connection& connection, const Dialect& dialect, const Scope& scope) {
  const auto is_computed = [](const Column& column) { return !column.sql.empty(); };
  if (scope.table.stored && scope.filter.empty() && std::ranges::none_of(scope.columns, is_computed)) return;
  RowBatch none;
  connection.CopyOut(dialect.Select(scope, scope.columns, "") + " limit 0", scope.columns.size())->Next(none);
}

}  // namespace

std::vector<std::string> FindMissingGrants(Connection& connection, const Dialect& dialect,
                                           const std::vector<TableUse>& uses) {
  std::vector<std::string> needs;
  std::vector<std::string> types;
  for (const TableUse& use : uses) {
    needs.push_back(NeedOf(use));
    if (!use.create && !use.add_columns) continue;
    for (const Column& column : use.scope->columns) {
      for (const Prerequisite& type : column.prerequisites) types.push_back(type.name);
    }
    if (!use.create) continue;
    for (const ForeignKey& key : use.scope->table.foreign_keys)
      needs.push_back(Need(key.parent, {"REFERENCES"}, key.parent_columns, {}));
  }
  std::vector<std::string> grants;
  if (needs.empty()) return grants;
  const std::string sql = fmt::format(kLacking, Join(needs, ", "), TextArray(types), catalog_sql::kSequences);
  const std::vector<TextRows> answers = connection.Inspect(sql);
  for (const TextRow& row : answers.at(0)) grants.push_back(row[1]);
  for (const TableUse& use : uses) {
    if (grants.empty() && !use.create) TryOwnSql(connection, dialect, *use.scope);
  }
  return grants;
}

std::string AdviseGrant(std::string_view message, std::string_view user) {
  static const std::map<std::string_view, std::string_view> grants = {
      {"for table ", "SELECT ON"},
      {"for view ", "SELECT ON"},
      {"for materialized view ", "SELECT ON"},
      {"for foreign table ", "SELECT ON"},
      {"for schema ", "USAGE ON SCHEMA"},
      {"for sequence ", "USAGE, SELECT, UPDATE ON SEQUENCE"},
      {"for function ", "EXECUTE ON FUNCTION"},
      {"for database ", "CREATE ON DATABASE"}};
  for (const auto& [words, grant] : grants) {
    const std::size_t at = message.find(words);
    if (at == std::string_view::npos) continue;
    return fmt::format(
        "The user needs at least GRANT {} {} TO {}, and more to write there. dbsync check prints all that it lacks.",
        grant, Enclose(message.substr(at + words.size()), '"'), Enclose(user, '"'));
  }
  return "dbsync check prints each GRANT that the user lacks.";
}

}  // namespace dbsync::drivers::postgres
