#include "transfer/drivers/postgres/listing.h"

#include <fmt/format.h>

#include <optional>
#include <pqxx/connection>
#include <pqxx/except>
#include <pqxx/nontransaction>
#include <pqxx/result>
#if __has_include(<pqxx/result_iterator.hxx>)
#include <pqxx/result_iterator.hxx>
#endif

#include "core/blocking_call.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/task_group.h"
#include "transfer/drivers/postgres/settings.h"

namespace dbsync::drivers::postgres {
namespace {

/// A row for each schema of the search path that the user can use.
constexpr const char* kServer = R"(
select pg_catalog.concat(extract(epoch from pg_catalog.pg_postmaster_start_time()), ' ', pg_catalog.current_database()), s,
       pg_catalog.current_setting('search_path'), pg_catalog.quote_ident(current_user),
       exists (select from pg_catalog.pg_publication where puballtables)
from (select) x left join pg_catalog.unnest(pg_catalog.current_schemas(false)) with ordinality p(s, n) on true order by n;)";

constexpr const char* kPublishedSchemas =
    "select nspname from pg_catalog.pg_publication_namespace join pg_catalog.pg_namespace n on n.oid = pnnspid";

constexpr const char* kTables = R"(
select nspname, relname,
       relkind in ('r', 'p') and not relispartition and not exists (
         select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e'),
       has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select'),
       has_table_privilege(c.oid, 'select'), relkind in ('r', 'p', 'v'), relhassubclass,
       pg_is_in_recovery() and c.oid in (
         with recursive unlogged(oid) as (
           select oid from pg_class where relpersistence = 'u'
           union select inhparent from unlogged join pg_inherits on inhrelid = oid join pg_class p using (oid) where relispartition)
         table unlogged)
from pg_class c join pg_namespace n on n.oid = relnamespace
where relkind in ('r', 'p', 'v', 'm', 'f') and not starts_with(nspname, 'pg_') and nspname <> 'information_schema'
order by 1, 2)";

TextRows Fetch(pqxx::connection& connection, const std::string& sql) {
  TextRows rows;
  for (const auto& row : pqxx::nontransaction(connection).exec(sql)) {
    auto& cells = rows.emplace_back().cells;
    for (const auto& field : row)
      cells.push_back(field.is_null() ? std::nullopt : std::optional<std::string>(field.c_str()));
  }
  return rows;
}

/// The server skips a schema that is missing or forbidden, and a name would then mean another schema's table.
void CheckPath(const std::string& setting, const std::vector<std::string>& usable, const std::string& user) {
  const std::vector<std::string> names = SplitSearchPath(setting);
  for (auto name = names.begin(); name != names.end(); ++name) {
    const bool is_optional = *name == "$user" && Contains(names, "public");
    if (is_optional || *name == "public" || name->starts_with("pg_") || Contains(usable, *name)) continue;
    const bool is_passed_over =
        usable.empty() || (*name != "$user" && std::find(name, names.end(), usable.back()) != names.end());
    if (!is_passed_over) continue;
    throw Error(
        ErrorKind::kData,
        fmt::format("the search_path names the schema {}, which is missing or which the user may not use", *name),
        fmt::format("Correct the search_path, or run CREATE SCHEMA {0}, or GRANT USAGE ON SCHEMA {0} TO {1}.",
                    Enclose(*name, '"'), user));
  }
}

}  // namespace

/// Shared with a call that may be abandoned.
struct Lister::Link {
  std::optional<pqxx::connection> connection;
};

Lister::Lister(const Endpoint& endpoint, std::stop_token stop)
    : endpoint_(endpoint), stop_(std::move(stop)), link_(std::make_shared<Link>()) {}

void Lister::Connect() {
  // Statements may change the role, and every session of a marked run must carry the mark.
  if (!endpoint_.init_sql.empty() || endpoint_.session_mark) return;
  RunAbandonable(
      [link = link_, keywords = ConnectionString(endpoint_)] {
        try {
          link->connection.emplace(keywords);
        } catch (const pqxx::failure&) {  // The session's error is the one to report.
        }
      },
      stop_);
}

TextRows Lister::FetchTables(Connection& connection) {
  const std::shared_ptr<Link> link = std::move(link_);
  // A pool may have no second backend to give.
  if (link && link->connection && !connection.IsPooled()) {
    const std::string sql = SetLocally({{"transaction_isolation", "read committed"},
                                        {"statement_timeout", "0"},
                                        {"jit", "off"},
                                        {"search_path", "pg_catalog"}});
    try {
      return Abandonable(stop_, [link, sql] { return Fetch(*link->connection, sql + kTables); });
    } catch (const pqxx::failure&) {  // As above.
    }
  }
  return connection.Inspect(kTables).at(0);
}

Listing Lister::List(Connection& connection) {
  is_pooled_ = connection.IsPooled();
  const std::vector<TextRows> answers = connection.RunEach(
      kServer + std::string(connection.version() >= 15'00'00 ? kPublishedSchemas : "select limit 0"));
  const TextRow& server = answers.at(0).at(0);
  Listing listing{.identity = server[0]};
  for (const TextRow& row : answers.at(0)) {
    if (row.cells[1]) listing.path.push_back(row[1]);
  }
  CheckPath(server[2], listing.path, server[3]);
  schemas_.insert(listing.path.begin(), listing.path.end());
  if (listing.path.empty()) listing.path.emplace_back("public");
  all_published_ = server.Flag(4);
  for (const TextRow& row : answers.at(1)) published_.insert(row[0]);

  for (const TextRow& row : FetchTables(connection)) {
    const TableName name{row[0], row[1]};
    listing.tables.push_back({name, row.Flag(2), row.Flag(7) ? "it is unlogged, and the server is a standby" : ""});
    schemas_.insert(name.schema);
    tables_[name] = {row.Flag(3), row.Flag(4), row.Flag(3) && row.Flag(4) && row.Flag(5), row.Flag(6)};
  }
  return listing;
}

}  // namespace dbsync::drivers::postgres
