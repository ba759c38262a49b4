#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"
#include "transfer/ports/session.h"

namespace dbsync::drivers::odbc {

/// How much one query gave.
struct Page {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// Gives the next query, or nullopt at the end. `last` is nullopt before the first.
using Pager = std::function<std::optional<std::string>(std::optional<Page> last)>;

/// Streams the rows of one query after another. They must be records if `Quirks::reads_records`.
std::unique_ptr<RowReader> ReadPages(Connection& connection, const std::vector<Column>& columns, Pager pager);

// Ways to read in pieces from drivers that hold each result in memory. All need the session's snapshot, and what
// they are given by reference must outlive them.

Pager AtOnce(std::string sql);

/// Fetches from a cursor on the server.
Pager ByCursor(Connection& connection, const std::string& sql);

/// Reads a stored table by ranges of its key, or in several passes if it has none.
Pager ByRanges(Session& session, const OdbcDialect& dialect, const Scope& scope, std::string_view condition);

}  // namespace dbsync::drivers::odbc
