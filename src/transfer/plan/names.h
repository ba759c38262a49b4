#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "transfer/drivers/driver.h"

namespace dbsync {

/// One table of the source, and where it goes.
struct Pairing {
  const TableSpec* spec = nullptr;
  TableName source;  ///< Empty for a query.
  TableName dest;
  std::string label;  ///< How jobs and messages call it.
  std::string dest_label;
};

struct Namespace {
  Listing listing;
  bool has_schemas = false;
};

/// What stands before the first dot in the tables' names, on one side.
std::vector<std::string> SchemasNamed(const Contract& contract, bool dest);

/// Resolves the contract's names and patterns. Throws if one finds nothing, or if a table would be written twice
/// or onto itself. The contract must outlive the result.
std::vector<Pairing> PairTables(const Contract& contract, const Namespace& source, const Namespace& dest);

/// The position of `name`: spelled the same or, failing that, as the only one that differs just in case.
std::optional<std::size_t> FindColumn(const std::vector<Column>& columns, const std::string& name);

}  // namespace dbsync
