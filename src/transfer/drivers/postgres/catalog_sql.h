#pragma once

#include <string_view>

// The catalog's queries, for `Connection::Inspect`. Most {} take an array.

namespace dbsync::drivers::postgres::catalog_sql {

inline constexpr std::string_view kTables = R"(
with recursive tree(n, root, oid) as (
  select n, c.oid, c.oid from {} with ordinality w(s, t, n)
    join pg_namespace on nspname = s join pg_class c on relnamespace = pg_namespace.oid and relname = t
  union select n, root, inhrelid from tree join pg_inherits on inhparent = tree.oid)
select n, root, bool_and(relkind in ('r', 'p', 'm')),
       bool_or(relhasrules or exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal and tgenabled <> 'D')),
       sum(case when relpages > 0 then greatest(reltuples, 0)::float8 / relpages * size / 8192 end)::bigint,
       sum(size + case when reltoastrelid <> 0 then pg_relation_size(reltoastrelid) else 0 end)::bigint,
       string_agg(c.oid::text, ',') filter (where c.oid = root or relispartition)
from tree join pg_class c using (oid), pg_relation_size(c.oid) size group by n, root)";

/// Each table's ancestors (a), partitions (p) and inheriting descendants (d). TimescaleDB's chunks are partitions
/// in all but name.
inline constexpr std::string_view kRelatives = R"(
with recursive up(root, oid) as (
  select inhrelid, inhparent from pg_inherits where inhrelid = any({0}::oid[])
  union select root, inhparent from up join pg_inherits on inhrelid = oid),
down(root, oid) as (
  select inhparent, inhrelid from pg_inherits where inhparent = any({0}::oid[])
  union select root, inhrelid from down join pg_inherits on inhparent = oid)
select root, case when above then 'a' when relispartition or nspname = '_timescaledb_internal' then 'p' else 'd' end, c.oid, nspname, relname
from (select *, true from up union all select *, false from down) x(root, oid, above)
  join pg_class c using (oid) join pg_namespace n on n.oid = relnamespace order by 4, 5)";

inline constexpr std::string_view kColumns = R"(
select attrelid, attname, atttypid, atttypmod, attnotnull, attgenerated <> '', attidentity, pg_get_expr(adbin, adrelid),
       nullif(collname, 'default'),
       coalesce(nullif(collname, 'default'), (select datcollate from pg_database d where datname = current_database()
                                              and coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c')) in ('C', 'POSIX')
         and getdatabaseencoding() = 'UTF8',
       has_column_privilege(attrelid, attnum, 'select'),
       case when not has_column_privilege(attrelid, attnum, 'select') and has_any_column_privilege(attrelid, 'select')
            then format('GRANT SELECT (%I) ON %s TO %I', attname, attrelid::regclass, current_user) end,
       case when attidentity <> '' or starts_with(pg_get_expr(adbin, adrelid), 'nextval(') then (
         select max(case when seqincrement > 0 and has_sequence_privilege(seqrelid, 'select, usage') and not (pg_is_in_recovery()
                              and exists (select from pg_class where oid = seqrelid and relpersistence = 'u'))
                         then coalesce(pg_sequence_last_value(seqrelid), seqstart - 1) end) from ({1}) q) end
from pg_attribute left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum) left join pg_collation o on o.oid = attcollation
where attrelid = any({0}::oid[]) and attnum > 0 and not attisdropped order by attrelid, attnum)";

/// Follows domains down to their base types.
inline constexpr std::string_view kTypes = R"(
with recursive chain(oid, modifier, base, base_modifier) as (
  select o, m, o, m from unnest({}::oid[], {}::int[]) w(o, m)
  union all select chain.oid, modifier, typbasetype, typtypmod from chain join pg_type t on t.oid = base where typtype = 'd')
select chain.oid, modifier, format_type(chain.oid, modifier),
       case when typtype = 'e' or typname = 'citext' then 25 else base end, base_modifier,
       base in (26, 1028) or exists (select from pg_type e where e.oid = t.typelem and e.typbasetype = 26), typelem <> 0
from chain join pg_type t on t.oid = base where typtype <> 'd')";

/// The statements that make one type and all that it is built from, innermost first, and what decides their values.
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
        from (select enumlabel, lag(enumlabel) over (order by enumsortorder) previous from pg_enum where enumtypid = t.oid order by enumsortorder) l),
       concat_ws(' ', name, typtype, format_type(nullif(typbasetype, 0), typtypmod),
         (select string_agg(format_type(atttypid, atttypmod), ', ' order by attnum)
          from pg_attribute where attrelid = typrelid and attnum > 0 and not attisdropped),
         (select format_type(rngsubtype, null) from pg_range where rngtypid = t.oid))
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
where definition is not null order by depth desc, name)";

/// A row for each key column, then for each other column that an expression or the condition uses.
inline constexpr std::string_view kIndexes = R"(
select indrelid, i.relname, indisprimary, indisunique, indpred is not null or indexprs is not null or amname <> 'btree',
       attname, indoption[n] & 1 = 1, pg_get_indexdef(indexrelid), indisexclusion
from pg_index join pg_class i on i.oid = indexrelid join pg_am a on a.oid = i.relam, lateral (
  select k, indkey[k] from generate_series(0, indnkeyatts - 1) k
  union select 100 + (strpos(coalesce(indexprs::text, ''), ':varattno ' || refobjsubid || ' ') = 0)::int, refobjsubid
  from pg_depend where (indexprs is not null or indpred is not null) and classid = 'pg_class'::regclass and objid = indexrelid
    and refobjid = indrelid and refobjsubid > 0 and refobjsubid <> all(indkey[0:indnkeyatts - 1])) p(n, number),
  lateral (select (select attname from pg_attribute where attrelid = indrelid and attnum = number)) c(attname)
where indrelid = any({}::oid[]) and indisvalid order by indexrelid, n, number)";

/// A row for each column of a foreign key, and one for each check or exclusion constraint. The first array has the
/// tables, and the second their partitions too. The server repeats a key for each partition of its child (c) and of
/// its parent (p); those copies matter only to a partition that is synced on its own.
inline constexpr std::string_view kConstraints = R"(
select k.oid, conrelid, confrelid, conname, case when contype <> 'f' then pg_get_constraintdef(k.oid) end,
       cs.nspname, c.relname, ps.nspname, p.relname, confdeltype, confupdtype, condeferred,
       (select attname from pg_attribute where attrelid = conrelid and attnum = conkey[n]),
       (select attname from pg_attribute where attrelid = confrelid and attnum = confkey[n]),
       has_schema_privilege(cs.oid, 'usage') and not row_security_active(conrelid) and
         (select bool_and(has_column_privilege(conrelid, a, 'select')) from unnest(conkey) a), copy
from pg_constraint k join pg_class c on c.oid = conrelid join pg_namespace cs on cs.oid = c.relnamespace
  left join pg_class p on p.oid = confrelid left join pg_namespace ps on ps.oid = p.relnamespace,
  lateral (select (select case when o.conrelid = k.conrelid then 'p' else 'c' end from pg_constraint o where o.oid = k.conparentid)) x(copy),
  generate_series(1, coalesce(cardinality(confkey), 1)) n
where contype in ('f', 'c', 'x') and case
  when contype <> 'f' then conrelid = any({0}::oid[]) and conparentid = 0
  when conparentid = 0 then conrelid = any({1}::oid[]) or confrelid = any({1}::oid[])
  else case copy when 'c' then conrelid else confrelid end = any({0}::oid[]) end
order by k.oid, n)";

/// The sequences of a row of pg_attribute: they belong to the column, or the column's default names them.
inline constexpr std::string_view kSequences = R"(
select * from pg_sequence where seqrelid in (
  select objid from pg_depend where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass
    and refobjid = attrelid and refobjsubid = attnum
  union select refobjid from pg_attrdef d join pg_depend on classid = 'pg_attrdef'::regclass and objid = d.oid
  where adrelid = attrelid and adnum = attnum))";

}  // namespace dbsync::drivers::postgres::catalog_sql
