#pragma once

#include "core/contract_parser.h"
#include "core/parser/fields.h"

/// Translates contracts written for viant/dbsync, so that nothing else needs to know their keys.
namespace dbsync::parser {

bool IsViant(const Node& document);

/// What viant/dbsync does with a table when the contract does not say.
TableSpec ViantDefaults();

/// Reads the keys that only viant/dbsync has, connections included, into a `contract` that holds those we share.
void TranslateViant(Fields& root, const ContractOrigin& origin, Contract& contract);

}  // namespace dbsync::parser
