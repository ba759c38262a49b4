#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "transfer/drivers/common/text_rows.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/model/schema.h"

namespace dbsync::drivers::mysql {

/// A condition on `column` that leaves out the server's own databases.
std::string IsUserSchema(std::string_view column);

/// Reads the foreign keys that the server tells its user of. The session has backslash escapes.
struct ForeignKeyReader {
  /// Runs one statement.
  TextQuery query;
  /// The rows of SHOW CREATE TABLE for those of a schema's tables that the user may see whole.
  std::function<TextRows(const std::string&, const std::set<std::string>&)> show_create;
  Flavour flavour = Flavour::kMariaDb;
  bool other_schemas = false;  ///< Look for referrers there too.
  bool has_process = false;    ///< With that privilege, InnoDB tells of tables that the user cannot see.

  /// Fills `foreign_keys` and `referrers` of tables in one schema. A referrer whose actions are hidden may cascade.
  void AddTo(const std::vector<Table*>& tables) const;
};

}  // namespace dbsync::drivers::mysql
