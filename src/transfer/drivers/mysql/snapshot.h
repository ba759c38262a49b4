#pragma once

#include <string>
#include <vector>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/mysql/grants.h"

// What a snapshot does not show. The native driver and ODBC both ask it, and the names are those of `Session`.

namespace dbsync::mysql {

bool SeesOpenWriters(const TextQuery& query, const Grants& grants);

std::string OpenWriters(const TextQuery& query);

/// `spare` is another connection, which this leaves reading uncommitted rows.
bool HaveEnded(const TextQuery& query, const TextQuery& spare, const std::string& writers, const Dialect& dialect,
               const Scope& scope, const Column& cursor, const std::string& window);

std::string IdentifyTables(const TextQuery& query, const Grants& grants, Flavour flavour,
                           const std::vector<TableName>& tables);

}  // namespace dbsync::mysql
