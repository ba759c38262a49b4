#pragma once

#include "transfer/drivers/mysql/types.h"

struct st_mysql_field;

namespace dbsync::mysql {

/// The type of a query's column, as a table would declare it.
/// `unconverted` is the same field, in an answer that keeps its own character set.
Type TypeOf(const st_mysql_field& field, const st_mysql_field& unconverted, Flavour flavour);

}  // namespace dbsync::mysql
