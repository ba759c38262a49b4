#pragma once

#include "transfer/drivers/postgres/connection.h"

namespace dbsync::postgres {

// What loads and changes share.

/// Starts a transaction with `first`, and returns its id. `answer` gets the rows of the first query there.
std::uint64_t BeginWriting(Connection& connection, const Access& access, const std::string& first,
                           TextRows* answer = nullptr);

/// `target` is a table's name, with or without a list of the columns. Returns how many rows the server took.
std::uint64_t CopyRows(Connection& connection, const Dialect& dialect, const std::string& target,
                       const std::vector<Column>& columns, RowReader& rows, bool freeze = false);

}  // namespace dbsync::postgres
