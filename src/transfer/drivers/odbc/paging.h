#pragma once

#include <string>
#include <string_view>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"
#include "transfer/drivers/odbc/reader.h"
#include "transfer/ports/database.h"

// Ways to read in pieces from drivers that hold each result in memory. All need the session's snapshot, and what
// they are given by reference must outlive them.

namespace dbsync::odbc {

Pager AtOnce(std::string sql);

/// Fetches from a cursor on the server.
Pager ByCursor(Connection& connection, const std::string& sql);

/// Reads a stored table by ranges of its key, or in several passes if it has none.
Pager ByRanges(Session& session, const OdbcDialect& dialect, const Scope& scope, std::string_view condition);

}  // namespace dbsync::odbc
