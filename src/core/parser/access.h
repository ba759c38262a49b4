#pragma once

#include <string>

#include "core/contract_parser.h"

/// Decides what a contract may reach. Errors are contract errors without a place.
namespace dbsync::parser {

/// Returns `endpoint` as `origin` may use it. For an untrusted origin it throws if connecting would read the
/// machine's files or borrow its identity.
Endpoint Admit(Endpoint endpoint, const ContractOrigin& origin);

/// The connection that `origin` knows by this name, else the admitted URL.
Endpoint ResolveEndpoint(const std::string& name_or_url, const ContractOrigin& origin);

}  // namespace dbsync::parser
