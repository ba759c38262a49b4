#pragma once

#include <string>

#include "transfer/drivers/mysql/types.h"
#include "transfer/model/schema.h"

// Traits of columns and indexes that only this engine has. They travel among a table's extras.

namespace dbsync::drivers::mysql {

/// `clause` is such as "on update current_timestamp()".
Extra OnUpdate(const Column& column, const std::string& clause);
bool HasOnUpdate(const Table& table, const Column& column);

/// A column that `select *` leaves out.
Extra Invisible(const Column& column);
bool IsInvisible(const Table& table, const Column& column);

/// An index that is kept up, but that no query may use.
Extra Ignored(const Index& index, Flavour flavour);
bool IsIgnored(const Table& table, const Index& index);

}  // namespace dbsync::drivers::mysql
