#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/model/row.h"
#include "transfer/model/schema.h"

namespace dbsync::odbc {

/// How much one query gave.
struct Page {
  std::size_t rows = 0;
  std::size_t bytes = 0;
};

/// Gives the next query, or nullopt at the end. `last` is nullopt before the first.
using Pager = std::function<std::optional<std::string>(std::optional<Page> last)>;

/// Streams the rows of one query after another. They must be records if `Quirks::reads_records`.
std::unique_ptr<RowReader> ReadPages(Connection& connection, const std::vector<Column>& columns, Pager pager);

}  // namespace dbsync::odbc
