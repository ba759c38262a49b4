#include "transfer/plan/typed_json.h"

#include <fmt/format.h>

#include "core/error.h"
#include "transfer/drivers/mysql/typed_json.h"
#include "transfer/drivers/mysql/types.h"

namespace dbsync {
namespace {

/// MariaDB's JSON is text, and so not `normalised`. ODBC has no name for the JSON that a query or a transform gives.
bool IsMysqlJson(const Type& type) {
  if (type.family == "odbc MySQL") return type.normalised || type.name.empty();
  return type.family == mysql::kFamily && type.normalised;
}

void RefuseTypedScalars(const Scope& scope, const Column& column, SessionPool& pool) {
  if (!pool.HasRows(scope, mysql::HasTypedScalars(pool.dialect().Sql(column)))) return;
  pool.Labelled([&] {
    throw Error(
        ErrorKind::kData, column.name + " has JSON with a date, a time or bytes, which ODBC takes for strings",
        fmt::format("Use mysql:// URLs on both sides, or make them strings: transform: {{{0}: \"cast({0} as char)\"}}",
                    column.name));
  });
}

}  // namespace

void KeepJsonTypes(TablePlan& plan, SessionPool& source, SessionPool& dest) {
  for (std::size_t i = 0; i < plan.masks.size(); ++i) {
    Column& from = plan.source.columns[i];
    Column& to = plan.dest.columns[i];
    if (plan.masks[i] != nullptr || !IsMysqlJson(from.type) || !IsMysqlJson(to.type)) continue;
    if (from.type.family == mysql::kFamily && to.type.family == mysql::kFamily) {
      from.type.wire = to.type.wire = mysql::kTypedJson;
    } else {
      RefuseTypedScalars(plan.source, from, source);
      if (!plan.create) RefuseTypedScalars(plan.dest, to, dest);
    }
  }
}

}  // namespace dbsync
