#pragma once

#include <string>
#include <vector>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/drivers/odbc/dialect.h"
#include "transfer/ports/catalog.h"

namespace dbsync::drivers::odbc {

/// `identity` is for a product that cannot say where it is.
Listing ListTables(Connection& connection, const OdbcDialect& dialect, std::string identity);

/// A table that is not there has no columns.
Table DescribeTable(Connection& connection, const OdbcDialect& dialect, const TableName& name);

std::vector<Column> DescribeQuery(Connection& connection, const OdbcDialect& dialect, const std::string& sql);

}  // namespace dbsync::drivers::odbc
