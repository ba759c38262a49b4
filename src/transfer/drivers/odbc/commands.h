#pragma once

#include "transfer/drivers/odbc/dialect.h"
#include "transfer/drivers/odbc/writer.h"
#include "transfer/model/schema.h"

// The statements that write a scope's rows.

namespace dbsync::drivers::odbc {

/// `on_conflict` follows the verb.
Command InsertCommand(const OdbcDialect& dialect, const Scope& scope, std::string_view on_conflict = {});
/// The fastest insert, for a table that dbsync has made.
Command LoadCommand(const OdbcDialect& dialect, const Scope& scope);
Command UpdateCommand(const OdbcDialect& dialect, const Scope& scope, std::string_view on_conflict);
/// Without a key, it deletes one copy of the row.
Command DeleteCommand(const OdbcDialect& dialect, const Scope& scope);

}  // namespace dbsync::drivers::odbc
