#pragma once

#include "core/contract_parser.h"
#include "core/parser/node.h"

namespace dbsync::parser {

/// Replaces `${NAME}` and `${NAME:-default}` in every scalar below `node`, and `$${` with `${`.
/// It runs after parsing, so a variable's value is never read as YAML. Throws for a variable that is not set.
void ExpandEnvironment(Node& node, const ContractOrigin& origin);

}  // namespace dbsync::parser
