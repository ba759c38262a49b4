#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/drivers/mysql/types.h"
#include "transfer/ports/catalog.h"

namespace dbsync::drivers::mysql {

/// `account` is as CURRENT_USER() prints it. A table with no name is its whole database, and with no schema the server.
std::string GrantStatement(std::string_view privileges, const TableName& on, std::string_view account);

/// What the user may do, through its roles too. Privileges have the server's names, in capitals.
class Grants {
 public:
  Grants() = default;
  /// `statements` are the rows of SHOW GRANTS. With `ignores_case`, the server takes names in any letter case.
  Grants(const std::vector<std::string>& statements, std::string account, Flavour flavour, bool ignores_case);

  /// `on` is as for `GrantStatement`.
  bool Has(const std::string& privilege, const TableName& on) const;
  /// True if it is granted on the table, or on each of these columns.
  bool Has(const std::string& privilege, const TableName& on, const std::vector<std::string>& columns) const;

  /// False if the server may hide a table that refers to one of the user's.
  bool SeesAllForeignKeys() const { return Has("PROCESS", {}) || Has("SELECT", {}); }

  std::string Statement(std::string_view privileges, const TableName& on) const {
    return GrantStatement(privileges, on, account_);
  }
  /// The statements for what these uses need besides.
  std::vector<std::string> Missing(const std::vector<TableUse>& uses) const;

 private:
  /// A privilege on one column has a space and the column's name after it.
  using Privileges = std::set<std::string>;

  void Add(const std::string& statement);
  bool HasOnDatabase(const std::string& privilege, const std::string& schema) const;
  TableName Folded(const TableName& name) const;

  std::string account_;
  Flavour flavour_ = Flavour::kMariaDb;
  bool ignores_case_ = false;
  bool merges_roles_ = false;  ///< Each role's grants are listed as the user's own.
  Privileges global_;
  std::map<std::string, Privileges> revoked_;                           ///< From the global ones, by database.
  std::map<std::string, std::map<std::string, Privileges>> databases_;  ///< By grantee, then by pattern.
  std::map<TableName, Privileges> tables_;
};

}  // namespace dbsync::drivers::mysql
