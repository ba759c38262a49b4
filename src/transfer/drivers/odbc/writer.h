#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "transfer/drivers/odbc/connection.h"
#include "transfer/model/row.h"
#include "transfer/model/value.h"

namespace dbsync::drivers::odbc {

/// A statement with parameters, which is run for many rows.
struct Command {
  struct Parameter {
    std::size_t cell = 0;
    Type type;
  };

  std::string sql;
  std::vector<Parameter> parameters;  ///< In the order of their markers.
  bool takes_lists = false;           ///< Each parameter is an SQL array, with the cells of all rows.
  /// If set, it gives the SQL for so many rows at once, in the place of `sql`. The parameters repeat for each.
  std::function<std::string(std::size_t rows)> for_rows;
};

class Binder;

/// Sends rows as arrays of parameters.
class Writer {
 public:
  Writer(Connection& connection, Command command);

  /// Returns the number of rows that were affected.
  std::uint64_t Write(const RowBatch& rows);

 private:
  std::shared_ptr<Binder> binder_;
  Statement statement_;
};

/// Returns the number of rows affected. If there is `on_refused`, it gets the rows that the server refuses, but for
/// duplicates.
std::uint64_t WriteRows(Connection& connection, const Command& command, RowReader& rows,
                        const std::function<void(Row, const Error&)>& on_refused = {});

}  // namespace dbsync::drivers::odbc
