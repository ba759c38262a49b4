#pragma once

#include "transfer/drivers/mysql/types.h"

struct st_mysql_field;

namespace dbsync::mysql {

/// The type of a query's column, as a table would declare it.
Type TypeOf(const st_mysql_field& field, Flavour flavour);

}  // namespace dbsync::mysql
