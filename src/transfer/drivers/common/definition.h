#pragma once

#include <functional>
#include <optional>
#include <string>

#include "transfer/model/notices.h"
#include "transfer/model/schema.h"
#include "transfer/model/sql_text.h"
#include "transfer/ports/database.h"
#include "transfer/ports/dialect.h"

// What the drivers share in making a table.

namespace dbsync {

/// Runs a statement that the table can do without. Returns the server's refusal, if it has one.
using TryStatement = std::function<std::optional<std::string>(const std::string& sql)>;

/// The statement that makes `index` on the table `on`, under `name`.
std::string CreateIndex(const Dialect& dialect, const Index& index, const std::string& name, const TableName& on);

/// A name that is unlikely to be taken, for engines whose index names are shared by all tables.
std::string SharedIndexName(const Table& table, const Index& index);

/// The default of a column that was adopted from another engine; nullopt if it cannot be said here.
std::optional<std::string> PortableDefault(const Dialect& dialect, const Column& column, const std::string& now);

/// Runs the table's extras on `on`, and tells of those that the server refuses. One without a head is a clause, which
/// the driver puts into its CREATE TABLE.
void AddExtras(const Dialect& dialect, const Table& table, const TableName& on, const TryStatement& try_run,
               const Notify& notify);

}  // namespace dbsync
