#pragma once

#include <optional>
#include <string>

#include "core/contract_parser.h"
#include "core/parser/fields.h"

namespace dbsync::parser {

struct ViantConnection {
  Endpoint endpoint;
  std::string dbname;  ///< `parameters.dbname`, which is part of the job's default id.
};

/// Reads `source` or `dest` of a viant/dbsync contract. Nullopt if it gives no connection.
std::optional<ViantConnection> ReadViantConnection(Fields& side, const ContractOrigin& origin);

}  // namespace dbsync::parser
