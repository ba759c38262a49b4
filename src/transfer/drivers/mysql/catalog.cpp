#include "transfer/drivers/mysql/catalog.h"

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/resultset_metadata.h>
#include <cppconn/statement.h>
#include <fmt/format.h>

#include <mutex>

#include "core/blocking_call.h"
#include "core/strings.h"
#include "transfer/drivers/mysql/connection.h"
#include "transfer/drivers/mysql/dialect.h"
#include "transfer/drivers/mysql/foreign_keys.h"
#include "transfer/drivers/mysql/statement_text.h"
#include "transfer/model/failures.h"

namespace dbsync::drivers::mysql {
namespace {

std::unique_ptr<sql::Connection> Dial(const Endpoint& endpoint, bool encrypted) {
  const ConnectOptions wanted(endpoint);
  const std::string host = HasSubstring(wanted.host, ":") ? "[" + wanted.host + "]" : wanted.host;
  sql::ConnectOptionsMap options;
  const auto set = [&](const char* name, const std::string& text) {
    if (!text.empty()) options[name] = sql::SQLString(text);
  };
  set("hostName", !wanted.socket.empty() ? "unix://" + wanted.socket
                  : host.empty()         ? ""
                                         : fmt::format("tcp://{}:{}", host, wanted.port));
  set("userName", endpoint.user);
  set("password", endpoint.password);
  set("schema", endpoint.database);
  set("OPT_CHARSET_NAME", "utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = static_cast<int>(wanted.timeout);
  options["OPT_READ_TIMEOUT"] = static_cast<int>(5 * kLockTimeout.count());
  options["OPT_LOCAL_INFILE"] = 0;
  if (encrypted) {
    set("sslCA", wanted.ca);
    set("sslCert", wanted.certificate);
    set("sslKey", wanted.key);
    set("sslCipher", "DEFAULT");  // Any option turns TLS on.
    options["sslVerify"] = wanted.verifies_tls;
  }
  static std::mutex first_use;  // The library makes its driver without a lock.
  std::unique_lock lock(first_use);
  sql::Driver* driver = get_driver_instance();
  lock.unlock();
  return std::unique_ptr<sql::Connection>(driver->connect(options));
}

void AppendRows(sql::ResultSet& result, TextRows& rows) {
  const unsigned count = result.getMetaData()->getColumnCount();
  while (result.next()) {
    auto& cells = rows.emplace_back().cells;
    for (unsigned i = 1; i <= count; ++i)
      cells.push_back(result.isNull(i) ? std::nullopt : std::optional(result.getString(i).asStdString()));
  }
}

/// The rows of all the statement's results.
TextRows Fetch(sql::Connection& connection, const std::string& sql) {
  TextRows rows;
  const std::unique_ptr<sql::Statement> statement(connection.createStatement());
  for (bool has_rows = statement->execute(sql); has_rows; has_rows = statement->getMoreResults())
    AppendRows(*std::unique_ptr<sql::ResultSet>(statement->getResultSet()), rows);
  return rows;
}

}  // namespace

/// Shared with a query that may be abandoned.
struct CatalogReader::Link {
  std::unique_ptr<sql::Connection> connection;
};

CatalogReader::CatalogReader(Endpoint endpoint, const Access& access)
    : endpoint_(std::move(endpoint)), stop_(access.stop), is_dest_(access.is_dest), link_(std::make_shared<Link>()) {}

TextRows CatalogReader::Query(std::string sql) {
  if (querier_) return querier_(sql);
  return Abandonable(stop_, [link = link_, endpoint = endpoint_, flavour = flavour_, encrypted = encrypted_,
                             is_dest = is_dest_, sql = std::move(sql)] {
    try {
      if (!link->connection) {
        link->connection = Dial(endpoint, encrypted);
        std::vector<std::string> settings = SessionSettings(endpoint, flavour);
        // A key that the server has generated is in the way of a column of that name, even where it is not shown.
        if (is_dest && flavour == Flavour::kMysql)
          settings.back() += " /*!80030 , show_gipk_in_create_table_and_information_schema = 1 */";
        for (const std::string& setting : settings) Fetch(*link->connection, setting);
      }
      return Fetch(*link->connection, sql);
    } catch (const sql::SQLException& error) {
      const auto code = static_cast<unsigned>(error.getErrorCode());
      throw Error(link->connection ? Classify(code) : ClassifyRefusal(code), error.what()).FromServer();
    }
  });
}

void CatalogReader::ReadGrants(const std::string& account, bool ignores_case) {
  std::vector<std::string> statements;
  const auto refusal = TryExecute([&] {
    for (const TextRow& row : Query("show grants")) statements.push_back(row[0]);
  });
  if (refusal && !HasSubstring(*refusal, "skip-grant-tables")) throw Error(ErrorKind::kData, *refusal).FromServer();
  if (refusal) statements = {"GRANT ALL PRIVILEGES ON *.* TO anyone"};
  grants_ = Grants(statements, account, flavour_, ignores_case);
}

Listing CatalogReader::List(Flavour flavour, bool encrypted, std::vector<std::string> schemas) {
  flavour_ = flavour;
  encrypted_ = encrypted;
  const TextRow server = Query(
                             "select concat_ws(' ', @@hostname, @@port, @@datadir, @@server_id), database(),"
                             " current_user(), @@lower_case_table_names")
                             .at(0);
  ReadGrants(server[2], server.Flag(3));
  Listing listing{.identity = server[0]};
  if (server.cells[1]) listing.path.push_back(server[1]);
  if (server.cells[1] && !Contains(schemas, server[1])) schemas.push_back(server[1]);
  for (const std::string& schema : schemas) {
    for (const TextRow& row :
         Query("select table_name, table_type, engine from information_schema.tables where table_type <> 'SEQUENCE'"
               " and table_schema = " +
               QuoteText(schema) + " order by 1")) {
      listing.tables.push_back({{schema, row[0]}, !HasSubstring(row[1], "VIEW")});
      if (row[2] == "InnoDB") innodb_.insert({schema, row[0]});
    }
    if (grants_.Has("SELECT", {schema, ""})) continue;
    listing.incomplete[schema] = {
        fmt::format("the user may not read all of the database {}, so the server may hide tables and columns", schema),
        "Name each table in the contract, or run: " + grants_.Statement("SELECT", {schema, ""})};
  }
  return listing;
}

// The server does not tell a user with SELECT alone what a view or a function reads.
bool CatalogReader::ReadsSuspect(const std::string& sql, std::set<const Suspect*>& seen) const {
  return std::ranges::any_of(*suspects_, [&](const Suspect& suspect) {
    if (!RefersTo(sql, suspect.name) || !seen.insert(&suspect).second) return false;
    if (suspect.is_table || !grants_.Has("SELECT", {})) return true;
    if (suspect.definition.empty()) return std::ranges::any_of(*suspects_, std::mem_fn(&Suspect::is_table));
    return ReadsSuspect(suspect.definition, seen);
  });
}

bool CatalogReader::IsTransactional(const std::string& query) {
  if (!suspects_) {
    std::vector<Suspect> suspects;
    for (const TextRow& row : Query(fmt::format(
             "select table_name, 1, '' from information_schema.tables where {0} and table_type <> 'SEQUENCE' and engine"
             " not in ({1}) union all select table_name, 0, view_definition from information_schema.views where {0}"
             " union all select routine_name, 0, '' from information_schema.routines where {2}",
             IsUserSchema("table_schema"), Join(kSnapshotEngines, ", ", QuoteText), IsUserSchema("routine_schema"))))
      suspects.push_back({row[0], row.Flag(1), WithStandardQuotes(row[2])});
    suspects_ = std::move(suspects);
  }
  std::set<const Suspect*> seen;
  return !ReadsSuspect(WithStandardQuotes(query), seen);
}

}  // namespace dbsync::drivers::mysql
