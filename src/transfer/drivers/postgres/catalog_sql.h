#pragma once

#include <string_view>

// The catalog's queries. Each {} takes an array; the connection's search path is pg_catalog alone, so that the
// server qualifies every other name that it prints.

namespace dbsync::postgres::catalog_sql {

inline constexpr std::string_view kSearchPath = R"(
select pg_catalog.concat(extract(epoch from pg_catalog.pg_postmaster_start_time()), ' ', pg_catalog.current_database()), s
from (select) x left join pg_catalog.unnest(pg_catalog.current_schemas(false)) with ordinality p(s, n) on true order by n)";

inline constexpr std::string_view kListing = R"(
set search_path = pg_catalog;
select nspname, relname,
       relkind in ('r', 'p') and not relispartition and not exists (
         select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e'),
       relkind in ('r', 'p', 'v') and has_table_privilege(c.oid, 'select')
from pg_class c join pg_namespace n on n.oid = relnamespace
where relkind in ('r', 'p', 'v', 'm', 'f') and nspname not like 'pg\_%' and nspname <> 'information_schema'
order by 1, 2)";

inline constexpr std::string_view kTables = R"(
with recursive tree(n, root, oid) as (
  select n, c.oid, c.oid from unnest({}::name[], {}::name[]) with ordinality w(s, t, n)
    join pg_namespace on nspname = s join pg_class c on relnamespace = pg_namespace.oid and relname = t
  union select n, root, inhrelid from tree join pg_inherits on inhparent = tree.oid)
select n, root, bool_and(relkind in ('r', 'p', 'm')),
       bool_or(relhasrules or exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal and tgenabled <> 'D')),
       sum(case when relpages > 0 then greatest(reltuples, 0)::float8 / relpages * size / 8192 end)::bigint,
       sum(size + case when reltoastrelid <> 0 then pg_relation_size(reltoastrelid) else 0 end)::bigint
from tree join pg_class c using (oid), pg_relation_size(c.oid) size group by n, root)";

inline constexpr std::string_view kColumns = R"(
select attrelid, attname, atttypid, atttypmod, attnotnull, attgenerated <> '', attidentity, pg_get_expr(adbin, adrelid),
       nullif(collname, 'default'),
       coalesce(nullif(collname, 'default'), (select datcollate from pg_database d where datname = current_database()
                                              and coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c')) in ('C', 'POSIX')
         and getdatabaseencoding() = 'UTF8'
from pg_attribute left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum) left join pg_collation o on o.oid = attcollation
where attrelid = any({}::oid[]) and attnum > 0 and not attisdropped order by attrelid, attnum)";

/// Follows domains down to their base types.
inline constexpr std::string_view kTypes = R"(
with recursive chain(oid, modifier, base, base_modifier) as (
  select o, m, o, m from unnest({}::oid[], {}::int[]) w(o, m)
  union all select chain.oid, modifier, typbasetype, typtypmod from chain join pg_type t on t.oid = base where typtype = 'd')
select chain.oid, modifier, format_type(chain.oid, modifier),
       case when typtype = 'e' or typname = 'citext' then 25 else base end, base_modifier
from chain join pg_type t on t.oid = base where typtype <> 'd')";

/// The statements that make one type and all that it is built from, innermost first.
inline constexpr std::string_view kTypeDefinitions = R"(
with recursive part(oid, depth) as (
  select {}::oid, 0
  union all select inner_type, depth + 1 from part join pg_type t using (oid), lateral (
    select typelem union select typbasetype
    union select atttypid from pg_attribute where attrelid = typrelid and attnum > 0
    union select rngsubtype from pg_range where rngtypid = t.oid
    union select rngtypid from pg_range r where to_jsonb(r) ->> 'rngmultitypid' = t.oid::text) x(inner_type)
  where inner_type >= 16384)
select name, case when to_regnamespace(typnamespace::regnamespace::text) = to_regnamespace('public') then ''
                  else format('create schema if not exists %s; ', typnamespace::regnamespace) end || definition,
       (select string_agg(format('alter type %s add value if not exists %L%s;', name, enumlabel, ' after ' || quote_literal(previous)), ' ')
        from (select enumlabel, lag(enumlabel) over (order by enumsortorder) previous from pg_enum where enumtypid = t.oid order by enumsortorder) l)
from (select oid, max(depth) depth from part group by oid) p join pg_type t using (oid), format_type(t.oid, null) name,
lateral (select coalesce(
  (select format('create extension if not exists %I schema %s', extname, extnamespace::regnamespace)
   from pg_depend join pg_extension e on e.oid = refobjid where classid = 'pg_type'::regclass and objid = t.oid and deptype = 'e'),
  case typtype
  when 'e' then format('create type %s as enum (%s)', name,
    (select string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) from pg_enum where enumtypid = t.oid))
  when 'd' then format('create domain %s as %s %s %s %s', name, format_type(typbasetype, typtypmod),
    'default ' || pg_get_expr(typdefaultbin, 0), case when typnotnull then 'not null' end,
    (select string_agg(pg_get_constraintdef(oid), ' ') from pg_constraint where contypid = t.oid and contype = 'c' and convalidated))
  when 'c' then format('create type %s as (%s)', name,
    (select string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum)
     from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped))
  when 'r' then format('create type %s as range (subtype = %s)', name,
    (select format_type(rngsubtype, null) from pg_range where rngtypid = t.oid)) end)) d(definition)
where definition is not null order by depth desc)";

/// A row for each key column. A parent's index says nothing of the rows of tables that inherit from it.
inline constexpr std::string_view kIndexes = R"(
select indrelid, i.relname, indisprimary,
       indisunique and not (t.relkind = 'r' and exists (select from pg_inherits where inhparent = indrelid)),
       indpred is not null or indexprs is not null or amname <> 'btree', attname, indoption[n] & 1 = 1,
       pg_get_indexdef(indexrelid), indisexclusion
from pg_index join pg_class i on i.oid = indexrelid join pg_class t on t.oid = indrelid join pg_am a on a.oid = i.relam,
  generate_series(0, indnkeyatts - 1) n, lateral (select (
    select attname from pg_attribute where attrelid = indrelid and attnum = indkey[n])) c(attname)
where indrelid = any({}::oid[]) and indisvalid order by indexrelid, n)";

/// A row for each column of a foreign key, and one for each check or exclusion constraint.
inline constexpr std::string_view kConstraints = R"(
select k.oid, conrelid, confrelid, conname, case when contype <> 'f' then pg_get_constraintdef(k.oid) end,
       cs.nspname, c.relname, ps.nspname, p.relname, confdeltype, confupdtype, condeferred,
       (select attname from pg_attribute where attrelid = conrelid and attnum = conkey[n]),
       (select attname from pg_attribute where attrelid = confrelid and attnum = confkey[n])
from pg_constraint k join pg_class c on c.oid = conrelid join pg_namespace cs on cs.oid = c.relnamespace
  left join pg_class p on p.oid = confrelid left join pg_namespace ps on ps.oid = p.relnamespace,
  generate_series(1, coalesce(cardinality(confkey), 1)) n
where (conrelid = any({0}::oid[]) or confrelid = any({0}::oid[])) and contype in ('f', 'c', 'x') and conparentid = 0
order by k.oid, n)";

}  // namespace dbsync::postgres::catalog_sql
