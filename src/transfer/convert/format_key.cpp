#include "transfer/convert/format_key.h"

#include "core/strings.h"
#include "transfer/model/text.h"

namespace dbsync {

std::size_t NamingCells(const Scope& scope) {
  constexpr std::size_t kStandIns = 3;
  return scope.key_size > 0 ? scope.key_size : std::min(scope.columns.size(), kStandIns);
}

std::string FormatKey(Row row, const Scope& scope, const Dialect& dialect, const std::vector<const Mask*>& hidden) {
  std::vector<std::string> parts;
  Buffer scratch;
  for (std::size_t i = 0; i < NamingCells(scope); ++i) {
    const Value value = dialect.Decode(row.Take(), scope.columns[i].type, scratch);
    parts.push_back(scope.columns[i].name + " = " +
                    (i < hidden.size() && hidden[i] != nullptr ? "(masked)" : FormatValue(value)));
  }
  return Join(parts, ", ");
}

void NameRow(Error& error, RowReader& rows, const Scope& scope, const Dialect& dialect,
             const std::vector<const Mask*>& hidden) {
  if (!error.row()) return;
  std::uint64_t position = 0;
  ForEachRow(rows, [&](Row row) {
    if (position++ == error.row()) error.In("at " + FormatKey(row, scope, dialect, hidden));
  });
}

}  // namespace dbsync
