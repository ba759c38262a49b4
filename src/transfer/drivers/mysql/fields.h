#pragma once

#include "transfer/drivers/mysql/types.h"

struct st_mysql_field;

namespace dbsync::drivers::mysql {

/// MySQL may give the result of each REPLACE in `sql` as little as half of the length that it can have.
void AllowForReplace(st_mysql_field& field, std::string_view sql);

/// The type of a query's column, as a table would declare it.
/// `unconverted` is the same field, in an answer that keeps its own character set.
Type TypeOf(const st_mysql_field& field, const st_mysql_field& unconverted, Flavour flavour);

}  // namespace dbsync::drivers::mysql
