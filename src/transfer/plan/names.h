#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "transfer/model/naming.h"
#include "transfer/model/table_plan.h"
#include "transfer/ports/catalog.h"

namespace dbsync::plan {

/// One table of the source, and where it goes.
struct Pairing {
  TableSpec spec;    ///< What all entries that match it say together.
  TableName source;  ///< Empty for a query.
  TableName dest;
  std::string label;  ///< How jobs and messages call it.
  std::string dest_label;
  std::vector<const TableSpec*> entries;  ///< Those in the contract that match it.
  bool is_named = true;                   ///< It has an entry of its own.
  std::vector<std::string> notices;
};

struct Namespace {
  Listing listing;
  bool has_schemas = false;
  NameLimit name_limit;

  std::set<TableName> Tables() const;
};

/// What stands before the first dot in the tables' names, on one side.
std::vector<std::string> SchemasNamed(const Contract& contract, bool dest);

/// Resolves the contract's names and patterns. Throws if one finds nothing, or if a table would be written twice
/// or onto itself. The contract must outlive the result.
std::vector<Pairing> PairTables(const Contract& contract, const Namespace& source, const Namespace& dest);

inline bool IsPattern(const std::string& name) { return name.find_first_of("*?") != std::string::npos; }

/// Is the table among those of this name or pattern?
bool Matches(const std::string& pattern, const TableName& table, const Namespace& side);

bool IsExcluded(const Contract& contract, const TableName& table, const Namespace& side);

/// How jobs and messages call a table.
std::string Label(const TableName& table, const Namespace& side);

/// A pairing with what the two catalogs say of its tables. `dest` has no columns if it does not exist.
struct DescribedPair {
  Pairing pairing;
  Table source;
  Table dest;
  std::string source_rows;  ///< Conditions that narrow each table, besides the contract's.
  std::string dest_rows;
  DestDescendants descendants;
};

/// Describes more of one side's tables.
using DescribeTables = std::function<std::vector<Table>(const std::vector<TableName>&)>;

}  // namespace dbsync::plan
