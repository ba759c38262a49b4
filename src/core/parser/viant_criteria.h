#pragma once

#include <map>
#include <string>

#include "core/endpoint.h"
#include "core/parser/node.h"

namespace dbsync::parser {

/// The SQL condition that viant/dbsync's `criteria` stand for on one side; empty if there are none.
std::string CriteriaToSql(const Node& criteria, const std::map<std::string, std::string>& pseudo_columns,
                          Engine engine);

}  // namespace dbsync::parser
